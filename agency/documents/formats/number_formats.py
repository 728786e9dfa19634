"""A spreadsheet's numbers, as its cells show them."""

import re
from xml.etree.ElementTree import Element

from xlfmt import format_value

GENERAL = "General"
_ISO_DATE = "yyyy-mm-dd"
# A file gives these by number alone. Where the look depends on the locale, a neutral one stands.
_BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 48: "##0.0E+0"},
    **{18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 22: f"{_ISO_DATE} h:mm"},
    **{45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"},
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00"),
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 55), 57, 58), _ISO_DATE),
    **dict.fromkeys((20, 32, 34, 55), "h:mm"),
    **dict.fromkeys((21, 33, 35, 56), "h:mm:ss"),
}
_AMBIGUOUS_DATE = re.compile(r"(?<![dmy])(?:[dm]{1,2}\\?[-/.]){2}y{2,4}", re.I)


def unambiguous(code: str) -> str:
    """Nobody can tell from 01/03/24 which figure is the month."""
    return _AMBIGUOUS_DATE.sub(_ISO_DATE, code)


def cell_formats(styles: Element) -> list[str]:
    """The number format of each cell style, by the style's index."""
    codes = _BUILT_IN | {
        int(each.get("numFmtId", 0)): unambiguous(each.get("formatCode", ""))
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    cell_styles = styles.iterfind("{*}cellXfs/{*}xf")
    return [codes.get(int(style.get("numFmtId", 0)), GENERAL) for style in cell_styles]


def shown_number(stored: str, code: str, from_1904: bool) -> str:
    """A number with no format, or one that hides it, keeps every digit."""
    try:
        number = float(stored)
        shown = "" if code.title() in (GENERAL, "@", "") else format_value(number, code, from_1904)
    except (ValueError, ArithmeticError):
        return stored
    return shown.strip() or (stored if stored.isdecimal() else f"{number:.15g}")
