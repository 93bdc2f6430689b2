"""Image in, quality vector out."""

from collections.abc import Iterable
from typing import get_args

from qualitylib.assessment.results import Assessment, Measurement
from qualitylib.core.enums import Status
from qualitylib.core.errors import NO_FACE_REASON, InputError, NoFaceError, UnmeasurableError
from qualitylib.elements import ELEMENTS, VERSION, select, unified
from qualitylib.elements.registry import Element
from qualitylib.face.analysis import Face, Subject, analyse
from qualitylib.face.search import DEFAULT_MIN_CONFIDENCE
from qualitylib.images.decode import ImageSource, load_image
from qualitylib.predictor.scalar import ScalarModel
from qualitylib.predictor.storage import check_fit

_UNIFIED = "UnifiedQualityScore"


class Assessor:
    """Settings for assessing images. One instance can serve many threads.

    Only the work that the chosen `elements` need is done. The `subject` is the largest face or
    the most central one. Faces below `min_confidence` (0..1) are not counted. A `model` from
    `facequal train --scalar` replaces the shipped one behind UnifiedQualityScore.
    """

    def __init__(
        self,
        elements: Iterable[str] | None = None,
        subject: Subject = "largest",
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        model: ScalarModel | None = None,
    ) -> None:
        if subject not in get_args(Subject):
            raise InputError(f"the subject is 'largest' or 'central', not {subject!r}")
        if not 0 <= min_confidence <= 1:
            raise InputError(f"the minimum confidence lies between 0 and 1, not {min_confidence}")
        # Names, not elements, so that an assessor can be sent to worker processes.
        self._names = tuple(element.name for element in select(elements))
        self._subject: Subject = subject
        self._min_confidence, self._model, self.version = min_confidence, model, VERSION
        if model is not None:
            offered = [*ELEMENTS, *(f"{e.name}.scalar" for e in ELEMENTS.values() if e.mapping)]
            check_fit(
                model.terms, model.version, (n for n in offered if _UNIFIED not in n), VERSION
            )
            self.version = f"{VERSION}+{model.digest or 'own'}"

    @property
    def elements(self) -> tuple[Element, ...]:
        own = {_UNIFIED: unified.unified_from(self._model)} if self._model else {}
        return tuple(own.get(name) or ELEMENTS[name] for name in self._names)

    def faces(self, image: ImageSource) -> tuple[Face, ...]:
        """The faces in an image, subject first, with nothing measured yet."""
        try:
            return analyse(load_image(image), self._subject, self._min_confidence)
        except NoFaceError:  # a container without a face image
            return ()

    def assess(self, image: ImageSource) -> Assessment:
        """The subject's vector, or status `no_face`. Raises ImageError for an unreadable image."""
        return self.assess_faces(self.faces(image)[:1])[0]

    def assess_all(self, image: ImageSource) -> tuple[Assessment, ...]:
        """A vector for every face, or one with status `no_face`."""
        return self.assess_faces(self.faces(image))

    def assess_faces(self, faces: tuple[Face, ...]) -> tuple[Assessment, ...]:
        if not faces:
            return (self.failure(Status.NO_FACE, NO_FACE_REASON),)
        return tuple(self._assess_face(face, index) for index, face in enumerate(faces))

    def _assess_face(self, face: Face, index: int) -> Assessment:
        measured = {element.name: measure(element, face) for element in self.elements}
        expected = measured[_UNIFIED].native if _UNIFIED in measured else None
        held_down = () if expected is None else unified.limiting(face, expected, self._model)
        return Assessment(
            Status.OK,
            tuple(measured.values()),
            "",
            index,
            face.boxes,
            self.version,
            held_down,
            face,
        )

    def failure(self, status: Status, reason: str) -> Assessment:
        """A vector with nothing measured, but for a face count of 0 where that is known."""
        measurements = (
            Measurement(name, 0)
            if status is Status.NO_FACE and name == "TotalFacesPresent"
            else Measurement(name, None, reason=reason)
            for name in self._names
        )
        return Assessment(status, tuple(measurements), reason, version=self.version)


def measure(element: Element, face: Face) -> Measurement:
    try:
        native = element.native(face)
    except UnmeasurableError as error:
        return Measurement(element.name, None, reason=str(error))
    except Exception as error:  # one estimator's fault must not cost the others their values
        return Measurement(element.name, None, reason=f"its estimator failed ({error!r})")
    return Measurement(element.name, native, element.scalar(native))


def assess(
    image: ImageSource,
    *,
    elements: Iterable[str] | None = None,
    subject: Subject = "largest",
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
) -> Assessment:
    """Assess one image: a path, encoded bytes, an RGB array or a PIL image."""
    return Assessor(elements, subject, min_confidence).assess(image)


def vector_quality(image: ImageSource) -> Assessment:
    """NIST's vectorQuality: every element of the largest face."""
    return assess(image)


def scalar_quality(image: ImageSource) -> int | None:
    """NIST's scalarQuality: the unified score of the largest face, 0-100, or None for no face."""
    return assess(image, elements=[_UNIFIED])[_UNIFIED].scalar
