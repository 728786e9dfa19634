"""Headings and titles, where the text plainly marks them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST = 200
_HASHES = re.compile(r"#{1,6}[ \t]+(\S.*)")
_CLOSING_HASHES = re.compile(r" #+$")
_RULE = re.compile(r"""([=\-~^*+#"'`])\1{2,}""")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_CHAPTER = re.compile(
    r"第[\d一二三四五六七八九十百千零〇两]{1,8}(?:[章节節回篇卷编編]|部分)(?:[\s:：、][^。；]{0,40})?"
    r"|(?:Chapter|CHAPTER|Part|PART) (?:\d{1,3}|[IVXLC]{1,7})(?:[.:]|[.:]? [A-Z][^.]{0,60})?"
)
_FIELD = re.compile(r"[\w-]{1,30}[:：]")
_TITLE_FIELD = re.compile(r"^(?:title|标题|標題)[:：][ \t]*(\S.*(?:\n[ \t]+\S.*)*)", re.I | re.M)
_TITLE_LINE = re.compile(r"\w[^\n\t:|=<>{}]{2,100}[\w)]")
_CHINESE_TITLE = re.compile(r"(?=.*[一-鿿]{2})[\w 《》（）()·、“”—-]{4,30}")
_GREETING = re.compile(r"(?:dear|hi|hello|hey|good (?:morning|afternoon|evening)|to whom)\b", re.I)
_MINOR_WORD = re.compile("a|an|and|as|at|by|for|from|in|of|on|or|the|to|vs|with")
_FRONT_MATTER = re.compile(r"---\n(?=[\w-]+:)(.{0,4000}?)\n---(?=\n|$)", re.S)


class Heading(NamedTuple):
    start: int
    end: int
    title: str | None
    """Its words, if it is of a kind that can name a whole document."""


def find_headings(text: str, markup: bool, opens_section: bool) -> list[Heading]:
    headings: list[Heading] = []
    # The two lines before this one, as (offset, content).
    above = before = (0, "")
    for start, raw in _lines_outside_code(text):
        line = raw.strip()
        end = start + len(raw.rstrip())
        if not line or len(raw) > _LONGEST:
            pass
        elif (markup or (opens_section and start == 0)) and (marked := _HASHES.match(raw)):
            headings.append(Heading(start, end, _CLOSING_HASHES.sub("", marked[1].rstrip())))
            line = ""
        elif markup and _is_underline(raw.rstrip(), above[1]) and before[1] in ("", line):
            if headings and headings[-1].start == above[0]:
                headings.pop()  # An underlined chapter line is one heading.
            headings.append(Heading(before[0] if before[1] else above[0], end, above[1]))
            line = ""
        elif _CHAPTER.fullmatch(line):
            headings.append(Heading(end - len(line), end, None))
        before, above = above, (end - len(line), line)
    return headings


def find_title(text: str, headings: list[Heading]) -> str | None:
    """The `Title:` field of an opening block of fields, or the heading or title line on top."""
    front = _FRONT_MATTER.match(text)
    opening = front[1] if front else text[:4000].lstrip().partition("\n\n")[0]
    if _FIELD.match(opening) and (field := _TITLE_FIELD.search(opening)):
        return field[1].strip().strip('"') or None
    if headings and not text[front.end() if front else 0 : headings[0].start].strip():
        return headings[0].title or None
    line, _, rest = text[:4000].strip().partition("\n\n")
    return line.strip() if rest and _is_title_line(line.strip()) else None


def _is_title_line(line: str) -> bool:
    """Whether a paragraph is a few words with a capital and no stop, or of Chinese with no stop."""
    if len(line) <= _LONGEST and _CHINESE_TITLE.fullmatch(line):
        return not line.endswith(("你好", "您好", "们好", "大家好"))
    words = [word for word in line.split() if word[0].isalpha() and not _MINOR_WORD.fullmatch(word)]
    return bool(
        _TITLE_LINE.fullmatch(line)
        and len(words) > 1
        and words[0][0].isupper()
        and not _GREETING.match(line)
    )


def _is_underline(line: str, above: str) -> bool:
    return bool(
        _RULE.fullmatch(line)
        and len(above) <= _LONGEST
        and any(map(str.isalnum, above))
        and not above.startswith(("|", "- ", "* "))
        and (line[0] in "=-" or len(line) >= len(above))
    )


def _lines_outside_code(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its offset. Lines of fenced code are given as blank."""
    start, fence, above = 0, "", ""
    for line in text.split("\n"):
        mark = _FENCE.match(line)
        if fence:
            fence = "" if line.startswith(fence) else fence
            yield start, ""
        elif mark and _opens_code(line.rstrip(), above):
            fence = mark[0]
            yield start, ""
        else:
            yield start, line
        start, above = start + len(line) + 1, line


def _opens_code(line: str, above: str) -> bool:
    # reStructuredText draws under and over titles with the same characters, but more of them.
    return not _RULE.fullmatch(line) or (len(line) == 3 and len(above.strip()) not in (1, 2, 3))
