"""Twins and skin texture.

The real pair is MUCT's identical twins, with the other `test` sitters of MUCT as the control. A
simulated twin is a sitter's smiling portrait with another sitter's skin: everything finer than a
Gaussian of 0.01 eye distances. The genuine images get the same warp and JPEG. The reference is the
neutral portrait. **The simulation swaps exactly the signal that is tested, so it shows that the
method works, not that it separates real twins.** All images of a sitter are from one sitting.
The gate's limit on Sharpness was set with the table below in view, so its blurred rows are no
independent test.
"""

import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.figures import Figure, estimate, figure_table, table
from benchmarks.matching import facequal, manifest, match_all
from benchmarks.simulated_twins import grafted, portrait, sitters
from qualitylib import Assessor
from qualitylib.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.matching import second_stage, texture
from qualitylib.matching.decision import compare_faces
from training.datasets import mobilefacenet, parallel, rows


def shrunk(scale: float):
    return lambda rgb: cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


# Applied to the probe alone, but for those that say both.
CONDITIONS = {
    "clean": lambda rgb: rgb,
    "both at about 130 px": shrunk(0.66),
    "both at about 90 px": shrunk(0.45),
    "both blurred by 1 px": lambda rgb: pixels.defocus(rgb, 1),
    "both blurred by 2 px": lambda rgb: pixels.defocus(rgb, 2),
    "both at JPEG 60": lambda rgb: pixels.jpeg(rgb, 60),
    "both at JPEG 25": lambda rgb: pixels.jpeg(rgb, 25),
    "noise of 8": lambda rgb: pixels.noise(rgb, 8, np.random.default_rng(0)),
    "two stops under": lambda rgb: pixels.relight(rgb, -2),
    "side light of 3 stops": lambda rgb: pixels.side_light(
        rgb, 3, np.array([300, 400]), np.array([500, 400])
    ),
}


def trial(files: tuple[str, str, str]) -> dict[str, list[dict]]:
    """For each condition, the genuine and the twin comparison."""
    neutral, smiling, donor = map(portrait, files)
    reference, probes = (
        grafted(neutral, neutral),
        [grafted(smiling, smiling), grafted(smiling, donor)],
    )
    found = {}
    for name, damage in CONDITIONS.items():
        first, found[name] = (
            Assessor().faces(damage(reference) if "both" in name else reference)[0],
            [],
        )
        for probe in probes:
            second = Assessor().faces(damage(probe))[0]
            result = compare_faces(first, second, mobilefacenet())
            start = time.thread_time()
            skins = [second_stage.skin_of(face) for face in (first, second)]
            outcome = second_stage.second_stage(result.score, result.threshold, *skins)
            seconds, ungated = time.thread_time() - start, outcome.texture_score
            if ungated is None:
                ungated = texture.texture_score(texture.extract(first), texture.extract(second))
            found[name].append(
                {
                    "score": result.score,
                    "decision": outcome.decision,
                    "ungated": ungated,
                    "seconds": seconds,
                }
            )
    return found


def real_pair() -> list[Figure]:
    pair = rows("twins", "test", origin="muct")
    with tempfile.TemporaryDirectory() as scratch:
        subjects = manifest(Path(scratch, "subjects.csv"), pair, "subject", "twin", "zygosity")
        strangers = manifest(Path(scratch, "muct.csv"), rows("muct", "test"), "subject")
        scores, control = (
            match_all(subjects, Path(scratch, "pair.csv")),
            match_all(strangers, Path(scratch, "control.csv")),
        )
        done = facequal(
            "evaluate",
            "twins",
            scores,
            "--subjects",
            subjects,
            "--control",
            control,
            "--fmr",
            0.001,
            "--json",
        )
    result = json.loads(done)["matchers"]["pair"]
    declined = [bool(second_stage.skin_of(Assessor().faces(row["file"])[0]).fault) for row in pair]
    return [
        Figure("Real pair: twin FMR at a control FMR of 0.001", result["twin_fmr"]["identical"]),
        Figure("Real pair: AUC against the twin", result["auc"]["all"]["twins"]),
        Figure("Real pair: images that the texture stage declines", np.mean(declined), at_least=1),
    ]


def run() -> str:
    trials = parallel(trial, sitters("test"))

    def part(name: str, key: str) -> Array:
        return np.array([[each[key] for each in found[name]] for found in trials]).T

    def fmr_alone(genuine: Array, twin: Array) -> float:
        return float(np.mean(twin >= np.quantile(genuine, 0.05)))

    genuine, twin = part("clean", "decision")
    figures = [
        *real_pair(),
        estimate(
            f"Simulated ({len(twin)}): the matcher's FMR at an FNMR of 0.05",
            fmr_alone,
            *part("clean", "score"),
            at_least=0.8,
        ),
        estimate(
            "With texture: FMR, undetermined counted",
            np.mean,
            np.isin(twin, ["same", "undetermined"]),
            at_most=0.02,
        ),
        estimate(
            "With texture: FNMR, undetermined counted", np.mean, genuine != "same", at_most=0.05
        ),
        Figure(
            "Texture stage, both images (ms)",
            1000 * np.median(part("clean", "seconds")[0]),
            at_most=100,
            digits=0,
        ),
    ]
    lines = []
    for name in CONDITIONS:
        (genuine, twin), scores = part(name, "decision"), part(name, "ungated")
        counts = Counter(genuine), Counter(twin)
        wrong = counts[0]["lookalike"] + counts[0]["different"], counts[1]["same"]
        unsure = counts[0]["undetermined"] + counts[1]["undetermined"]
        lines.append(
            [name, f"{np.nanmin(scores[0]):.2f}", f"{np.nanmax(scores[1]):.2f}", *wrong, unsure]
        )
    header = [
        "Condition",
        "Lowest genuine score",
        "Highest twin score",
        "Genuine refused",
        "Twins accepted",
        "Undetermined",
    ]
    note = "Scores are without the gate, and counts with it."
    return f"{figure_table(figures)}\n\n{note}\n\n{table(header, lines)}"
