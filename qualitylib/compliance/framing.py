"""Find the crop that best meets a profile, from a photo's native values alone.

A crop is a window of height h whose top lies t above the eyes. Every limit on framing, and every
edge of the picture, then says that a·h + b·t + c is 0 or more.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import NamedTuple, TypeAlias

from qualitylib.compliance.profile import Limit, Profile
from qualitylib.core.geometry import Box, Point
from qualitylib.elements.framing import EYES_TO_SHORT_HAIR

Constraint: TypeAlias = tuple[float, float, float]  # a, b and c

# What a crop sets, whatever it was before.
SET_BY_CROP = frozenset({
    "HeadSize", "HeadHeight", "HeadHeightWithHair", "HeadWidth", "HorizontalPosition",
    "VerticalPosition", "RoomAboveHead", "RoomBelowChin", "ImageAspect", "ImageWidth",
    "ImageHeight", "HeadPoseRoll", "FileSize", "CompressionRatio",
})  # fmt: skip
HEAD_ELEMENTS = (
    "ImageWidth",
    "ImageHeight",
    "HorizontalPosition",
    "VerticalPosition",
    "HeadPoseRoll",
    "InterEyeDistance",
    "HeadSize",
    "HeadHeight",
    "HeadHeightWithHair",
    "HeadWidth",
)

# Shares of the window to keep clear of each limit, since the crop is measured afresh.
_MARGINS = (0.03, 0.015, 0.005, 0.0)
_ROLL_MARGIN = 2  # degrees
_USUAL_HEAD_HEIGHT = 0.72
_ROOM_ABOVE = 0.33  # of the height that the head leaves free
_WHOLE_HEAD = {
    "RoomAboveHead": Limit("RoomAboveHead", min=0),
    "RoomBelowChin": Limit("RoomBelowChin", min=0),
    "HeadWidth": Limit("HeadWidth", max=0.85),
}


class Obstacle(StrEnum):
    """Why no crop can meet a profile."""

    TOO_SMALL = "the face has too few pixels, and enlarging it would add none"
    TOO_CLOSE = "the picture shows too little around the head"
    TOP = "the picture shows too little above the head"
    BOTTOM = "the picture shows too little below the chin"
    LEFT = "the head is too near the picture's left edge"
    RIGHT = "the head is too near the picture's right edge"
    PROPORTIONS = "no size of this head meets all the profile's limits"


class Head(NamedTuple):
    """A head in its picture, in pixels from the picture's top left corner."""

    picture_width: float
    picture_height: float
    eyes: Point
    roll: float
    eye_distance: float
    eyes_to_chin: float
    height: float
    height_with_hair: float
    width: float

    @classmethod
    def of(cls, natives: Mapping[str, object]) -> "Head | None":
        """From the native values of `HEAD_ELEMENTS`; None if one is missing."""
        try:
            values = [float(natives[name]) for name in HEAD_ELEMENTS]  # type: ignore[arg-type]
        except (KeyError, TypeError, ValueError):
            return None
        width, height, x, y, roll, eye_distance, size, crown, hair, across = values
        if not math.isfinite(sum(values)) or min(width, height, size, crown, hair, across) <= 0:
            return None
        return cls(
            picture_width=width,
            picture_height=height,
            eyes=(x * width, y * height),
            roll=roll,
            eye_distance=eye_distance,
            eyes_to_chin=size * height,
            height=crown * height,
            height_with_hair=hair * height,
            width=across * width,
        )


@dataclass(frozen=True)
class Window:
    """The part of a picture that a crop shows, in the picture's pixels.

    Attributes:
        corner: (x, y) of what becomes the crop's top left corner.
        width: Along the crop's top.
        height: Along its side.
        turn: Degrees by which the window lies anticlockwise in the picture.
    """

    corner: Point
    width: float
    height: float
    turn: float

    @property
    def axes(self) -> tuple[Point, Point]:
        """The crop's rightward and downward directions in the picture."""
        return _axes(self.turn)

    def shows(self, box: Box) -> bool:
        """Whether a tenth or more of a box's width and height lie inside."""
        x = box.centre[0] - self.corner[0]
        y = box.centre[1] - self.corner[1]
        across, down = (x * axis_x + y * axis_y for axis_x, axis_y in self.axes)
        reach = 0.4 * max(box.width, box.height)
        return -reach < across < self.width + reach and -reach < down < self.height + reach


def _axes(turn: float) -> tuple[Point, Point]:
    cos = round(math.cos(math.radians(turn)), 12)
    sin = round(math.sin(math.radians(turn)), 12)
    return (cos, -sin), (sin, cos)


class Framer:
    """The crops that one head allows under one profile."""

    def __init__(self, head: Head, profile: Profile) -> None:
        self._head = head
        self._limits = {**_WHOLE_HEAD, **profile.by_element}
        self._output_height = profile.output.size[1] if profile.output else None
        self._aspect = head.picture_width / head.picture_height
        if profile.output:
            self._aspect = profile.output.size[0] / profile.output.size[1]
        elif shape := self._limits.get("ImageAspect"):
            self._aspect = _middle(shape, min(max(self._aspect, shape.min), shape.max))
        self._whole_hair = head.height_with_hair - head.eyes_to_chin
        self._short_hair = min(self._whole_hair, EYES_TO_SHORT_HAIR * head.eyes_to_chin)

    def obstacle(self) -> Obstacle | None:
        """Why no crop meets the limits on framing, or None if one does."""
        if self._is_too_small():
            return Obstacle.TOO_SMALL
        limits = self._limit_constraints(self._short_hair, margin=0)
        for turn, place in self._placings():
            if _heights([*limits, *self._edges(turn, place).values()]):
                return None
        if not _heights(limits):
            return Obstacle.PROPORTIONS
        edges = self._edges(*next(self._placings()))
        blocking = [name for name, edge in edges.items() if not _heights([*limits, edge])]
        return blocking[0] if len(blocking) == 1 else self._nearest_edge(blocking)

    def _nearest_edge(self, blocking: list[Obstacle]) -> Obstacle:
        """A head in a corner must move; one that is hemmed in from both sides is too close."""
        for opposites in ({Obstacle.TOP, Obstacle.BOTTOM}, {Obstacle.LEFT, Obstacle.RIGHT}):
            if opposites <= set(blocking):
                return Obstacle.TOO_CLOSE
        return blocking[0] if blocking else Obstacle.TOO_CLOSE

    def best(self) -> Window | None:
        """The crop that keeps the whole hair if it can, and lies farthest within the limits."""
        if self._is_too_small():
            return None
        for hair, margin in product((self._whole_hair, self._short_hair), _MARGINS):
            limits = self._limit_constraints(hair, margin)
            for turn, place in self._placings():
                constraints = [*limits, *self._edges(turn, place).values()]
                if heights := _heights(constraints):
                    return self._window(constraints, heights, turn, place)
        return None

    def _is_too_small(self) -> bool:
        limit = self._limits.get("InterEyeDistance")
        return limit is not None and self._head.eye_distance < limit.min

    def _placings(self) -> Iterator[tuple[float, float]]:
        """Turns, each with the eyes' place as a share of the width; the best first."""
        roll = self._head.roll
        quarter = 90.0 * round(roll / 90)
        allowed = self._limits.get("HeadPoseRoll", Limit("HeadPoseRoll", -45, 45))
        turns = [roll]
        if allowed.min <= roll - quarter <= allowed.max:
            is_clear = allowed.min + _ROLL_MARGIN <= roll - quarter <= allowed.max - _ROLL_MARGIN
            turns = [quarter] if is_clear else [roll, quarter]
        across = self._limits.get("HorizontalPosition", Limit("HorizontalPosition", 0.4, 0.6))
        middle = _middle(across, min(max(0.5, across.min), across.max))
        ends = [max(across.min, 0.3), min(across.max, 0.7)]
        places = [middle] + [
            middle + share * (end - middle) for share in (0.5, 0.9) for end in ends
        ]
        return product(turns, places)

    def _limit_constraints(self, eyes_to_hair: float, margin: float) -> list[Constraint]:
        head = self._head
        # Each value is (a·h + b·t + c) / h.
        shares = {
            "HeadSize": (0, 0, head.eyes_to_chin),
            "HeadHeight": (0, 0, head.height),
            "HeadHeightWithHair": (0, 0, head.eyes_to_chin + eyes_to_hair),
            "HeadWidth": (0, 0, head.width / self._aspect),
            "VerticalPosition": (0, 1, 0),
            "RoomAboveHead": (0, 1, -eyes_to_hair),
            "RoomBelowChin": (1, -1, -head.eyes_to_chin),
        }
        constraints: list[Constraint] = []
        for name, (a, b, c) in shares.items():
            if limit := self._limits.get(name):
                if limit.min > -math.inf:
                    constraints.append((a - limit.min - margin, b, c))
                if limit.max < math.inf:
                    constraints.append((limit.max - margin - a, -b, -c))
        return constraints + self._pixel_constraints(margin)

    def _pixel_constraints(self, margin: float) -> list[Constraint]:
        if self._output_height is None:
            sides = {"ImageHeight": 1.0, "ImageWidth": self._aspect}
            limited = (name for name in sides if name in self._limits)
            return [(sides[name], 0, -max(self._limits[name].min, 0)) for name in limited]
        limit = self._limits.get("InterEyeDistance")
        if limit is None or limit.min <= 0:
            return []
        return [(-limit.min * (1 + margin), 0, self._head.eye_distance * self._output_height)]

    def _edges(self, turn: float, place: float) -> dict[Obstacle, Constraint]:
        """That the window's outermost corner lies within each edge of the picture."""
        head = self._head
        x, y = head.eyes
        (right_x, right_y), (down_x, down_y) = _axes(turn)
        # Each edge's outward direction, as rightward and downward in the crop, and its distance.
        edges = [
            (-right_y, -down_y, y),
            (right_y, down_y, head.picture_height - y),
            (-right_x, -down_x, x),
            (right_x, down_x, head.picture_width - x),
        ]
        constraints = {}
        for right, down, distance in edges:
            sideways = self._aspect * max(right * (1 - place), -right * place)
            constraints[_side(right, down)] = (-sideways - max(down, 0), down, distance)
        return constraints

    def _window(
        self, constraints: list[Constraint], heights: tuple[float, float], turn: float, place: float
    ) -> Window:
        height = min(max(self._ideal_height(), heights[0]), heights[1])
        top = self._whole_hair + _ROOM_ABOVE * (height - self._head.height_with_hair)
        for a, b, c in constraints:
            if b:
                bound = -(a * height + c) / b
                top = max(top, bound) if b > 0 else min(top, bound)
        width = self._aspect * height
        (right_x, right_y), (down_x, down_y) = _axes(turn)
        x = self._head.eyes[0] - place * width * right_x - top * down_x
        y = self._head.eyes[1] - place * width * right_y - top * down_y
        return Window((x, y), width, height, turn)

    def _ideal_height(self) -> float:
        if limit := self._limits.get("HeadHeightWithHair"):
            return self._head.height_with_hair / _middle(limit, _USUAL_HEAD_HEIGHT)
        limit = self._limits.get("HeadHeight", Limit("HeadHeight"))
        return self._head.height / _middle(limit, _USUAL_HEAD_HEIGHT)


def _middle(limit: Limit, otherwise: float) -> float:
    """The middle of a range that has two ends above 0."""
    return (limit.min + limit.max) / 2 if 0 < limit.min <= limit.max < math.inf else otherwise


def _side(right: float, down: float) -> Obstacle:
    """The side of the upright crop that a direction points to."""
    sides = (Obstacle.RIGHT, Obstacle.BOTTOM, Obstacle.LEFT, Obstacle.TOP)
    return sides[math.floor(math.atan2(down, right) / (math.pi / 2) + 0.5 + 1e-9) % 4]


def _heights(constraints: list[Constraint]) -> tuple[float, float] | None:
    """The least and the greatest h for which some t meets all, by Fourier-Motzkin elimination."""
    floors = [(a / b, c / b) for a, b, c in constraints if b > 0]
    ceilings = [(a / b, c / b) for a, b, c in constraints if b < 0]
    bounds = [(a, c) for a, b, c in constraints if b == 0]
    bounds += [(a - other_a, c - other_c) for a, c in floors for other_a, other_c in ceilings]
    least = 1.0
    greatest = math.inf
    for a, c in bounds:
        if a > 0:
            least = max(least, -c / a)
        elif a < 0:
            greatest = min(greatest, -c / a)
        elif c < 0:
            return None
    return (least, greatest) if least <= greatest else None
