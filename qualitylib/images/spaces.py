"""Colour spaces that a file declares by numbers and not by an ICC profile.

Code points, chromaticities and curves are those of ITU-T H.273 (CICP).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import ImageError
from qualitylib.images.colour import encoded_levels, linear
from qualitylib.images.strips import strips

Curve: TypeAlias = Callable[[Array], Array]  # samples in 0..1 to linear light in 0..1


class Primaries(NamedTuple):
    """CIE xy chromaticities."""

    white: tuple[float, float]
    red: tuple[float, float]
    green: tuple[float, float]
    blue: tuple[float, float]


def power_curve(exponent: float) -> Curve:
    """The curve that raises samples to this power."""
    return lambda samples: samples**exponent


def _bt709_curve(samples: Array) -> Array:
    return np.where(samples < 0.081, samples / 4.5, ((samples + 0.099) / 1.099) ** (1 / 0.45))


_D65 = (0.3127, 0.3290)
_ILLUMINANT_C = (0.310, 0.316)
SRGB_PRIMARIES = Primaries(_D65, (0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
_SMPTE_170 = Primaries(_D65, (0.630, 0.340), (0.310, 0.595), (0.155, 0.070))
_DISPLAY_P3 = Primaries(_D65, (0.680, 0.320), (0.265, 0.690), (0.150, 0.060))

_UNSPECIFIED = 2
_PRIMARIES = {
    1: SRGB_PRIMARIES,
    _UNSPECIFIED: SRGB_PRIMARIES,
    4: Primaries(_ILLUMINANT_C, (0.67, 0.33), (0.21, 0.71), (0.14, 0.08)),  # NTSC of 1953
    5: Primaries(_D65, (0.64, 0.33), (0.29, 0.60), (0.15, 0.06)),  # PAL
    6: _SMPTE_170,
    7: _SMPTE_170,
    9: Primaries(_D65, (0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    11: _DISPLAY_P3._replace(white=(0.314, 0.351)),  # DCI-P3
    12: _DISPLAY_P3,
}
_CURVES: dict[int, Curve] = {
    1: _bt709_curve,
    _UNSPECIFIED: linear,
    4: power_curve(2.2),
    5: power_curve(2.8),
    6: _bt709_curve,
    8: power_curve(1),
    13: linear,
    14: _bt709_curve,
    15: _bt709_curve,
}
_HDR_CURVES = {16: "PQ", 18: "HLG"}
_XYZ_TO_BRADFORD_CONES = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


@dataclass(frozen=True)
class ColourSpace:
    """RGB primaries, and the curve that turns samples into linear light."""

    primaries: Primaries = SRGB_PRIMARIES
    curve: Curve = linear

    def to_srgb(self, samples: Array) -> Array:
        """Convert 8-bit or 16-bit RGB samples to 8-bit sRGB, clipping what lies outside it."""
        white_level = np.iinfo(samples.dtype).max
        light_of_level = self.curve(np.linspace(0, 1, white_level + 1)).astype(np.float32)
        matrix = np.linalg.solve(_to_cones(SRGB_PRIMARIES), _to_cones(self.primaries))
        rgb = np.empty(samples.shape, np.uint8)
        for rows in strips(*samples.shape[:2]):
            light = light_of_level[samples[rows]]
            rgb[rows] = encoded_levels(cv2.transform(light, matrix))
        return rgb


SRGB = ColourSpace()


def check_not_hdr(transfer: int) -> None:
    """Raise ImageError if this CICP transfer characteristic is PQ or HLG."""
    if transfer in _HDR_CURVES:
        raise ImageError(
            f"an HDR image ({_HDR_CURVES[transfer]}) has no single exposure to measure: "
            "export it as a standard (SDR) JPEG or PNG"
        )


def from_code_points(primaries: int, transfer: int) -> ColourSpace:
    """The space of these CICP code points. Raises ImageError if it is HDR or not known."""
    check_not_hdr(transfer)
    # Zero is reserved. Encoders leave it where they mean "unspecified".
    chromaticities = _PRIMARIES.get(primaries or _UNSPECIFIED)
    curve = _CURVES.get(transfer or _UNSPECIFIED)
    if chromaticities is None or curve is None:
        raise ImageError(
            f"the colour space (CICP primaries {primaries}, transfer {transfer}) is not "
            "supported: export the image as sRGB"
        )
    return ColourSpace(chromaticities, curve)


def _to_cones(primaries: Primaries) -> Array:
    """The matrix from linear RGB to Bradford cone responses, relative to the space's white."""
    xyz = np.array([(x, y, 1 - x - y) for x, y in primaries]).T
    cones = _XYZ_TO_BRADFORD_CONES @ xyz
    relative = cones[:, 1:] / cones[:, :1]
    strengths = np.linalg.solve(relative, np.ones(3))
    return np.asarray(relative * strengths)
