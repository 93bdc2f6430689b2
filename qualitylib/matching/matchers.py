"""Choose a matcher: by name, by file, or by the templates that it made."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from qualitylib.core.errors import InputError, Setting
from qualitylib.matching import DEFAULT_MATCHER
from qualitylib.matching.dlib_matcher import is_dlib, load_dlib
from qualitylib.matching.onnx_matcher import Preprocess, is_sface, load_onnx, load_sface
from qualitylib.matching.own_matcher import OwnMatcher, is_own
from qualitylib.matching.protocol import Matcher, check_matcher

# The matchers that have a short name, each with the test of a name that templates hold.
_NAMED = {DEFAULT_MATCHER: is_own, "sface": is_sface, "dlib": is_dlib}


@dataclass(frozen=True)
class MatcherOptions:
    """The arguments of `load_matcher`, for a matcher that is loaded only if it is needed.

    Without a `choice`, saved templates choose the matcher, and otherwise it is the default one.
    """

    choice: str | os.PathLike[str] | None = None
    preprocess: Preprocess | None = None
    dlib_models: str | os.PathLike[str] | None = None
    bgr: bool = False


MatcherSource: TypeAlias = Matcher | MatcherOptions | str | os.PathLike[str] | None


def load_matcher(
    choice: str | os.PathLike[str] = DEFAULT_MATCHER,
    preprocess: Preprocess | None = None,
    dlib_models: str | os.PathLike[str] | None = None,
    bgr: bool = False,
) -> Matcher:
    """Load one of the matchers that need no code of yours.

    Args:
        choice: `qualitylib` (our own), `sface` (fetched on first use), `dlib`, or the path of an
            ONNX network for a 112 × 112 ArcFace crop.
        preprocess: How an ONNX network wants its levels: `arcface` (−1 to 1), `imagenet` or
            `raw` (0 to 255). By default it is recognised, or else `arcface`.
        dlib_models: The folder of dlib's weights. By default, `face_recognition_models`'.
        bgr: An ONNX network takes blue, green, red.

    Raises:
        InputError: There is no such matcher, or it cannot be fetched or run.
    """
    if choice == DEFAULT_MATCHER:
        if preprocess is not None or bgr:
            given = Setting("bgr") if bgr else Setting("preprocess")
            raise InputError(given, " is for an ONNX network: name one with ", Setting("matcher"))
        return OwnMatcher()
    if choice == "sface":
        return load_sface(preprocess, bgr)
    if choice == "dlib":
        return load_dlib(None if dlib_models is None else Path(dlib_models))
    if Path(choice).suffix.lower() != ".onnx":
        names = ", ".join(_NAMED)
        raise InputError(f"no matcher is called {str(choice)!r}: choose {names} or FILE.onnx")
    return load_onnx(Path(choice), preprocess, bgr)


def is_chosen(source: MatcherSource) -> bool:
    """Whether the caller has said which matcher to use."""
    if isinstance(source, MatcherOptions):
        return source.choice is not None
    return source is not None


def resolve_matcher(source: MatcherSource, made_by: str | None = None) -> Matcher:
    """The matcher that a `matcher` argument stands for.

    Args:
        source: A matcher, its name, file or options, or None.
        made_by: The matcher's name in saved templates. It decides if `source` does not.

    Raises:
        InputError: It cannot be loaded, is no matcher, or cannot be found by `made_by`.
    """
    if source is None or isinstance(source, str | os.PathLike):
        source = MatcherOptions(source)
    if not isinstance(source, MatcherOptions):
        check_matcher(source)
        return source
    choice = source.choice or _short_name(made_by)
    return load_matcher(choice, source.preprocess, source.dlib_models, source.bgr)


def _short_name(made_by: str | None) -> str:
    if made_by is None:
        return DEFAULT_MATCHER
    for name, is_its_name in _NAMED.items():
        if is_its_name(made_by):
            return name
    raise InputError(
        f"the templates were made by the matcher {made_by!r}, and new images need the same one: "
        "give it with ",
        Setting("matcher"),
    )
