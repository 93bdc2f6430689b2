"""Remake elements.md from the registry."""

from itertools import groupby
from pathlib import Path

from qualitylib import ELEMENTS

PAGE = Path(__file__).with_name("elements.md")
INTRODUCTION = """# Elements

`python docs/make_elements.py` makes this page from the code; `facequal elements` prints the same.
"Better" is the direction of the native value. A scalar runs from 0 to 100 and is better when
higher. An ISO identifier marks one of the 28 outputs of ISO/IEC 29794-5.
[Methods and limits](methods.md) says how each is measured.
"""


def page() -> str:
    lines = [INTRODUCTION]
    for family, members in groupby(ELEMENTS.values(), lambda element: element.family):
        lines += [f"## {family}\n", "| Name | Unit | Better | Scalar | ISO | Meaning |"]
        lines.append("|" + " --- |" * 6)
        for each in members:
            iso, scalar = (
                f"0x{each.iso_id:X}" if each.iso_id else "",
                "yes" if each.has_scalar else "",
            )
            cells = [f"`{each.name}`", each.unit, each.direction, scalar, iso, each.meaning]
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
