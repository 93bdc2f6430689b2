"""A model is one JSON file that says its kind, its format and the estimators that it fits."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from qualitylib.core.errors import InputError
from qualitylib.core.files import replacing
from qualitylib.predictor.features import Term

FORMAT = 1
PAIR, SCALAR = "mate-score predictor", "scalar quality"


def _digest(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def save_model(target: Path, kind: str, content: Mapping[str, Any]) -> None:
    whole = {"kind": kind, "format": FORMAT, **content}
    with replacing(target) as scratch:
        scratch.write_text(json.dumps(whole | {"sha256": _digest(whole)}, allow_nan=False) + "\n")


def load_model(path: Path, kind: str) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        stored_kind, later = content["kind"], content["format"] > FORMAT
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a model from `facequal train`, or is cut short") from error
    if later:
        raise InputError(f"{path} has format {content['format']}, from a later release: upgrade")
    if stored_kind != kind:
        raise InputError(
            f"{path} is a {stored_kind} model, and this needs a {kind} model (see --scalar)"
        )
    # LightGBM ends the process on damaged trees, so they must never reach it.
    digest = content.pop("sha256", None)
    if digest != _digest(content):
        raise InputError(f"{path} is damaged: its checksum does not match")
    return content | {"sha256": digest}


def stored_terms(terms: Iterable[Term]) -> list[dict[str, Any]]:
    """JSON has no infinity, so `best` is text."""
    return [vars(term) | {"best": None if term.best is None else str(term.best)} for term in terms]


def read_terms(stored: Iterable[Mapping[str, Any]]) -> tuple[Term, ...]:
    return tuple(Term(t["name"], t["best"] and float(t["best"]), t["one_way"]) for t in stored)


def check_fit(
    terms: Iterable[Term], fitted: str | None, names: Iterable[str], version: str | None
) -> None:
    """Refuse vectors from other estimators than the model's, or without its elements."""

    def maker(version: str | None) -> str:
        return "another tool" if version is None else f"version {version} of our estimators"

    wanted = [term.name for term in terms]
    # After a plus sign, a version names the user's own model of the unified score.
    if not any(name.startswith("UnifiedQualityScore") for name in wanted):
        fitted, version = (each and each.partition("+")[0] for each in (fitted, version))
    if fitted != version:
        raise InputError(
            f"the model was fitted to vectors from {maker(fitted)}, and these are from "
            f"{maker(version)}: train it again on vectors like these"
        )
    if missing := sorted(set(wanted) - set(names)):
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        raise InputError(
            f"the vectors lack elements that the model needs: {', '.join(missing[:5])}{more}"
        )
