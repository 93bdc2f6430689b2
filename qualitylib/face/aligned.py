"""The standard's aligned frame, and the regions that it defines there."""

import math
from functools import cached_property

import cv2
import numpy as np

from qualitylib.core.arrays import Array, frozen
from qualitylib.core.errors import UnmeasurableError
from qualitylib.face.landmarks import Landmarks
from qualitylib.images.colour import luminance
from qualitylib.images.sampling import Pyramid, compose, invert, scale_of, transform, window_matrix
from qualitylib.models import litert

SIDE = 616
_FIVE_POINTS = np.array([[251, 272], [364, 272], [308, 336], [262, 402], [355, 402]], np.float32)
# The background is judged on x 62:554, y 0:406, scaled to this width and height.
_BACKGROUND_WINDOW = np.s_[0:406, 62:554]
BACKGROUND_SIZE = (354, 292)
BACKGROUND_MATRIX = window_matrix(62, 0, 354 / 492)
# The person network takes 16:9; this shows it the window and the face below.
_PERSON_SIZE = (256, 144)
_PERSON_MATRIX = window_matrix(-200, -10, 144 / 572)
_ZONE_REACH = 36  # how far the zones around the eyes can pass R
_NO_PERSON = 0.05  # low, or the soft edge of the hair counts as a busy background


def filled(polygon: Array, size: tuple[int, int] = (SIDE, SIDE)) -> Array:
    """A (width, height) mask that is 1 inside the polygon."""
    mask = np.zeros(size[::-1], np.uint8)
    return cv2.fillPoly(mask, [np.rint(16 * polygon).astype(np.int32)], 1, shift=4)


def bounds(points: Array, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns of the frame that hold these points."""
    x, y, width, height = cv2.boundingRect(points.astype(np.float32))
    left, top = max(x - margin, 0), max(y - margin, 0)
    right, bottom = min(x + width + margin + 1, SIDE), min(y + height + margin + 1, SIDE)
    if left >= right or top >= bottom:
        raise UnmeasurableError("this part of the face lies outside the aligned frame")
    return np.s_[top:bottom, left:right]


def _window_view(window: tuple[slice, slice]) -> tuple[Array, tuple[int, int]]:
    rows, columns = window
    size = (columns.stop - columns.start, rows.stop - rows.start)
    return window_matrix(columns.start, rows.start, 1), size


def hull(points: Array) -> Array:
    return cv2.convexHull(points.astype(np.float32))[:, 0]


class AlignedFace:
    """One face in the 616 × 616 frame. Masks are read-only arrays of 0 and 1."""

    def __init__(self, rgb: Array, pyramid: Pyramid, landmarks: Landmarks) -> None:
        self._source, self._pyramid = rgb, pyramid
        matrix, _ = cv2.estimateAffinePartial2D(
            landmarks.five_points.astype(np.float32), _FIVE_POINTS, method=cv2.LMEDS
        )
        if matrix is None:
            raise UnmeasurableError("the face cannot be aligned")
        self.matrix = frozen(matrix)
        self.landmarks = landmarks.transformed(matrix)

    def pixels(self, window: tuple[slice, slice] = np.s_[0:SIDE, 0:SIDE]) -> Array:
        """Plain bilinear sampling, as the standard has it; black where the image ends."""
        view, size = _window_view(window)
        return cv2.warpAffine(self._source, compose(view, self.matrix), size)

    @cached_property
    def region_outline(self) -> Array:
        marks = self.landmarks
        parts = [marks.outline, marks.outer_lips, marks.nose_tip, marks.chin, *marks.lids]
        return frozen(hull(np.vstack(parts)))

    @cached_property
    def region(self) -> Array:
        """The landmarked region R: brows to chin."""
        return frozen(filled(self.region_outline))

    @cached_property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns that hold R."""
        return bounds(self.region_outline)

    @cached_property
    def window_rgb(self) -> Array:
        return frozen(self.pixels(self.window))

    @cached_property
    def window_luminance(self) -> Array:
        return frozen(luminance(self.window_rgb))

    @cached_property
    def histogram(self) -> Array:
        """Shares of the 256 luminance levels over R."""
        return histogram(self.window_luminance, self.region[self.window])

    @cached_property
    def cheek_boxes(self) -> tuple[tuple[int, int, int], ...]:
        """Left, top and side of the two cheek zones."""
        side = math.floor(0.3 * self.landmarks.eye_distance)
        drop = math.floor(self.landmarks.eye_mouth_distance / 2)
        (left_x, left_y), (right_x, right_y) = np.rint(self.landmarks.eye_centres).astype(int)
        return (left_x, left_y + drop, side), (right_x - side, right_y + drop, side)

    @cached_property
    def cheeks(self) -> tuple[Array, ...]:
        """Pixels of the two cheek zones, black outside R."""
        zones = []
        for left, top, side in self.cheek_boxes:
            if side < 1 or min(left, top) < 0 or max(left, top) + side > SIDE:
                raise UnmeasurableError("a cheek zone is empty or leaves the frame")
            zone = np.s_[top : top + side, left : left + side]
            zones.append(frozen(self.pixels(zone) * self.region[zone][..., None]))
        return tuple(zones)

    def inside_image(self, view: Array, size: tuple[int, int]) -> Array:
        """Mask of the pixels of a view of this frame that the image covers."""
        right, bottom = self._pyramid.width - 1, self._pyramid.height - 1
        corners = np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]])
        return filled(transform(compose(view, self.matrix), corners), size)

    def visibility(self, occluded: Array, matrix: Array) -> Array:
        """0..255 around the face, from a map of cover and the matrix from the image to it."""
        rows, columns = bounds(self.region_outline, _ZONE_REACH)
        view, size = _window_view((rows, columns))
        bare = cv2.convertScaleAbs(1 - occluded, alpha=255)
        seen = cv2.warpAffine(bare, compose(compose(view, self.matrix), invert(matrix)), size)
        mask = np.zeros((SIDE, SIDE), np.uint8)
        mask[rows, columns] = seen * self.inside_image(view, size)
        return frozen(mask)

    @cached_property
    def background_rgb(self) -> Array:
        if scale_of(self.matrix) > 2:  # so smooth by now that two resamplings equal one
            return cv2.warpAffine(
                self._source, compose(BACKGROUND_MATRIX, self.matrix), BACKGROUND_SIZE
            )
        return cv2.resize(self.pixels(_BACKGROUND_WINDOW), BACKGROUND_SIZE)

    @cached_property
    def background(self) -> Array:
        """Mask of the background in its 354 × 292 window, eroded, without the black fill."""
        view = self._pyramid.view(compose(_PERSON_MATRIX, self.matrix), _PERSON_SIZE, extend=True)
        (person,) = litert.run("selfie_segmentation_landscape", view)
        matrix = compose(BACKGROUND_MATRIX, invert(_PERSON_MATRIX))
        mask = (cv2.warpAffine(person, matrix, BACKGROUND_SIZE) < _NO_PERSON).view(np.uint8)
        mask &= self.inside_image(BACKGROUND_MATRIX, BACKGROUND_SIZE)
        return frozen(cv2.erode(mask, np.ones((4, 4), np.uint8)))


def histogram(levels: Array, mask: Array | None = None) -> Array:
    """Shares of the 256 levels under a mask."""
    counts = cv2.calcHist([levels], [0], mask, [256], [0, 256]).ravel().astype(float)
    if not counts.any():
        raise UnmeasurableError("no part of the face is visible")
    return frozen(counts / counts.sum())
