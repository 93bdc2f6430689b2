"""Face image quality (ISO/IEC 29794-5).

import qualitylib
result = qualitylib.assess("photo.jpg")
result["HeadPoseYaw"].native
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qualitylib.assessment.assessor import Assessor as Assessor
    from qualitylib.assessment.assessor import assess as assess
    from qualitylib.assessment.assessor import scalar_quality as scalar_quality
    from qualitylib.assessment.assessor import vector_quality as vector_quality
    from qualitylib.assessment.checking import check as check
    from qualitylib.assessment.prediction import predict_score as predict_score
    from qualitylib.assessment.results import Assessment as Assessment
    from qualitylib.core.enums import Status as Status
    from qualitylib.core.errors import ImageError as ImageError
    from qualitylib.core.errors import InputError as InputError
    from qualitylib.elements.declaration import Measurement as Measurement
    from qualitylib.elements.registry import ELEMENTS as ELEMENTS
    from qualitylib.predictor.pair import Predictor as Predictor
    from qualitylib.predictor.scalar import ScalarModel as ScalarModel
    from qualitylib.predictor.training import train_predictor as train_predictor

__version__ = "0.2.0.dev0"

# Loaded on first use, so that `facequal --help` and table work do not wait for OpenCV.
_EXPORTS = {
    "assessment.assessor": ("Assessor", "assess", "scalar_quality", "vector_quality"),
    "assessment.checking": ("check",),
    "elements.registry": ("ELEMENTS",),
    "core.errors": ("ImageError", "InputError"),
    "predictor.pair": ("Predictor",),
    "assessment.prediction": ("predict_score",),
    "predictor.scalar": ("ScalarModel",),
    "predictor.training": ("train_predictor",),
    "assessment.results": ("Assessment", "Measurement", "Status"),
}
__all__ = [name for names in _EXPORTS.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(f"qualitylib.{module}"), name)
    raise AttributeError(f"module 'qualitylib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
