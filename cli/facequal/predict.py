"""facequal predict"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facequal import options
from facequal.reporting import print_json
from facequal.terminal import note, safe, show_table
from qualitylib.core.errors import InputError

if TYPE_CHECKING:
    from qualitylib.predictor.pair import Predictor


def predict(
    files: Annotated[
        list[Path], Argument(metavar="A B | PAIRS", help="Two images, or a table of pairs.")
    ],
    vectors: Annotated[
        Path | None, Option("--quality", metavar="VECTORS", help="The vectors of the PAIRS.")
    ] = None,
    output: options.Output = None,
    model: Annotated[
        Path | None, Option(help="From `facequal train`. [default: fitted to MobileFaceNet]")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="T", help="For the chance of a non-match. [default: the model's]"),
    ] = None,
    subject: options.Subject = "largest",
    key: options.Key = "path",
    as_json: options.Json = False,
) -> None:
    """Predict what two images would score if they showed the same person."""
    from qualitylib.predictor.pair import Predictor, shipped_predictor

    if len(files) != (1 if vectors else 2) or (output and not vectors):
        raise InputError("give two images, or one table of pairs with --quality VECTORS and -o OUT")
    predictor = Predictor.load(model) if model else shipped_predictor()
    if vectors is None:
        _one_pair(files, predictor, threshold, subject, as_json)
        return
    from qualitylib.io import writing
    from qualitylib.io.predictions import with_predictions

    if output:
        writing.check_table_target(output, ["predicted_score"], [*files, vectors])
    frame = with_predictions(files[0], vectors, predictor, key, threshold)
    if output:
        writing.save_frames(output, frame.schema, [frame])
    else:
        writer = writing.write_json_lines if as_json else writing.write_csv
        writer(sys.stdout, dict.fromkeys(frame.columns, str), frame.iter_rows(named=True))
    empty = frame["predicted_score"].null_count()
    note(f"Predicted {len(frame) - empty} of {len(frame)} pairs for {predictor.matcher}.")


def _one_pair(
    files: list[Path],
    predictor: "Predictor",
    threshold: float | None,
    subject: options.Subject,
    as_json: bool,
) -> None:
    from qualitylib import ELEMENTS, Assessor
    from qualitylib.assessment.prediction import predict_score

    assessor = Assessor(subject=subject)
    first, second = (assessor.assess_faces([assessor.main_face(file)])[0] for file in files)
    result = predict_score(first, second, predictor, threshold)
    if as_json:
        print_json(result)
        return
    print(
        f"Predicted mate score {result.predicted_score:.3f} (90% interval {result.low:.3f} to "
        f"{result.high:.3f})"
    )
    print(f"Chance of a non-match at {result.threshold:.4g}: {result.chance_below:.1%}")
    print(f"For {safe(result.matcher)}, where a typical pair scores {result.typical:.3f}.\n")
    costly = [name for name, effect in result.effects.items() if predictor.sign * effect < 0][:6]
    rows = []
    for name in costly:
        element = ELEMENTS[name.removesuffix(".scalar")]
        natives = (each[element.name].native for each in (first, second))
        rows.append(
            [
                name,
                *("–" if n is None else element.format(n) for n in natives),
                f"{result.effects[name]:+.3f}",
            ]
        )
    show_table(["What costs most", "A", "B", "Effect"], rows, right=(1, 2, 3))
