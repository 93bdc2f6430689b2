"""The capture page, in the visitor's language."""

from functools import cache
from pathlib import Path

import jinja2

from facequal.service.settings import Settings
from qualitylib.compliance.catalogue import LANGUAGES, catalogue
from qualitylib.compliance.profile import Profile

STATIC = Path(__file__).parent / "static"

_LANGUAGE_NAMES = {"en": "English", "es": "Español", "fr": "Français", "de": "Deutsch"}
_TIPS = ("plain_background", "even_light", "neutral_expression", "hair_off_eyes")


def language_of(asked: str, accepted: str) -> str:
    """The language that was asked for, or the first of an Accept-Language header that we have."""
    wishes = [asked, *accepted.split(",")]
    codes = (wish.strip()[:2].lower() for wish in wishes)
    return next((code for code in codes if code in LANGUAGES), "en")


def render_page(settings: Settings, language: str) -> str:
    """The HTML, which offers every profile that has a format to crop to."""
    words = catalogue(language)
    documents = [
        _document(name, profile, words.get(f"profile.{name}"))
        for name, profile in settings.profiles.items()
    ]
    return _template().render(
        language=language,
        languages=_LANGUAGE_NAMES,
        say=words,
        documents=[document for document in documents if document],
        tips=[words[code] for code in _TIPS],
        needs_token=bool(settings.token),
    )


def _document(name: str, profile: Profile, title: str | None) -> dict[str, str] | None:
    if profile.output is None:
        return None
    size = f"{profile.output.width_mm:.0f} × {profile.output.height_mm:.0f} mm"
    aspect = f"{profile.output.width_mm / profile.output.height_mm:.3f}"
    title = title or profile.description or name
    return {"name": name, "title": title, "size": size, "aspect": aspect}


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template("page.html")
