"""The HTTP service and its capture page. They need the extra `serve`."""
