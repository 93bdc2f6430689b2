"""Which way the head points."""

import math

from qualitylib.elements.registry import Family
from qualitylib.face.analysis import Face

family = Family("Pose")


def _squared_cosine(degrees: float) -> float:
    return 100 * max(0, math.cos(math.radians(degrees))) ** 2


@family.element("HeadPoseYaw", "degrees", 0, _squared_cosine, 0x58)
def yaw(face: Face) -> float:
    """Turn of the head; positive is nose to the image's right."""
    return face.pose.yaw


@family.element("HeadPosePitch", "degrees", 0, _squared_cosine, 0x59)
def pitch(face: Face) -> float:
    """Nod of the head; positive is chin down."""
    return face.pose.pitch


@family.element("HeadPoseRoll", "degrees", 0, _squared_cosine, 0x5A)
def roll(face: Face) -> float:
    """Tilt of the head; positive is anticlockwise, ±90 sideways and ±180 upside down."""
    return face.pose.roll
