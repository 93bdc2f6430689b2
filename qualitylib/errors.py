"""Errors whose message names a cause that the user can act on."""


class InputError(ValueError):
    """An argument, table or model cannot be used as given."""


class ImageError(InputError):
    """An image cannot be read."""


class UnmeasurableError(Exception):
    """One element cannot be measured on this face. The assessor records the reason."""
