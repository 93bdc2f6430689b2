"""The recipes of the detector, the matcher and the utility network. See README.md here."""
