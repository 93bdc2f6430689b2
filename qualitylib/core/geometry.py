"""Places in a picture, in pixels from its top left corner."""

from dataclasses import dataclass
from typing import TypeAlias

Point: TypeAlias = tuple[float, float]

# Left and right are as seen in an upright picture.
LANDMARK_NAMES = ("eye_left", "eye_right", "nose_tip", "mouth_left", "mouth_right", "chin")
LANDMARK_COLUMNS = tuple(f"{name}_{axis}" for name in LANDMARK_NAMES for axis in "xy")


@dataclass(frozen=True)
class Box:
    """A face's extent inside the image, in whole pixels, and the confidence that it is a face."""

    left: int
    top: int
    width: int
    height: int
    confidence: float = 1.0

    @property
    def area(self) -> int:
        """In pixels."""
        return self.width * self.height

    @property
    def centre(self) -> Point:
        """(x, y), where whole numbers are the centres of pixels."""
        return self.left + (self.width - 1) / 2, self.top + (self.height - 1) / 2

    def overlap(self, other: "Box") -> float:
        """The area that two boxes share, over the area that they cover.

        >>> Box(0, 0, 4, 4).overlap(Box(0, 2, 4, 2))
        0.5
        """
        right = min(self.left + self.width, other.left + other.width)
        bottom = min(self.top + self.height, other.top + other.height)
        width = max(right - max(self.left, other.left), 0)
        height = max(bottom - max(self.top, other.top), 0)
        shared = width * height
        return shared / (self.area + other.area - shared) if shared else 0.0
