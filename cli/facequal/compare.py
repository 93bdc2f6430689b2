"""facequal compare"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from facequal import options
from facequal.matcher_options import MatcherChoice, Texture, Threshold
from facequal.reporting import print_json
from facequal.terminal import safe


def compare(
    first: Annotated[Path, Argument(metavar="A")],
    second: Annotated[Path, Argument(metavar="B")],
    choice: MatcherChoice,
    threshold: Threshold = None,
    texture: Texture = False,
    subject: options.Subject = "largest",
    as_json: options.Json = False,
) -> None:
    """Compare two faces, and name what is wrong with each photo."""
    from facequal.vector_view import held_down
    from qualitylib import Assessor
    from qualitylib.matching.decision import compare_faces

    assessor, files = Assessor(subject=subject), (first, second)
    faces = [assessor.main_face(file) for file in files]
    result = compare_faces(faces[0], faces[1], choice.load(), threshold, texture=texture)
    images: list[dict[str, Any]] = [
        {
            "path": str(file),
            "faces": len(each.boxes),
            "quality": each["UnifiedQualityScore"].scalar,
            "defects": dict(each.limiting),
        }
        for file, each in zip(files, assessor.assess_faces(tuple(faces)), strict=True)
    ]
    if as_json:
        print_json(vars(result) | {"images": images})
        return
    print(f"Score: {result.score:.4f}")
    if result.threshold is None:
        print("No decision: no threshold is known for this matcher. Give one with --threshold.")
    else:
        print(
            f"Decision: {result.decision} (threshold {result.threshold:g}, "
            f"{result.threshold_source})"
        )
    if result.texture_score is not None:
        print(f"Skin texture: {result.texture_score:.2f} (unrelated skin gives about 3.8)")
    if result.reason:
        print(f"Skin texture {result.reason}.")
    for image in images:
        if image["faces"] > 1:
            which = "largest" if subject == "largest" else "most central"
            print(f"{safe(image['path'])} has {image['faces']} faces: the {which} was compared.")
        print(
            f"{safe(image['path'])}: quality {image['quality']}. {held_down(image['defects'].items())}"
        )
