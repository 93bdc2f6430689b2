"""Errors whose message names a cause that the user can act on."""

NO_FACE_REASON = "no face was found"


class InputError(ValueError):
    """An argument, table or model cannot be used as given."""


class ImageError(InputError):
    """An image cannot be read."""


class NoFaceError(ImageError):
    """A file is whole, and holds no face."""

    def __init__(self, reason: str = NO_FACE_REASON) -> None:
        super().__init__(reason)


class UnmeasurableError(Exception):
    """One element cannot be measured on this face. The assessor records the reason."""
