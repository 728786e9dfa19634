"""What a DOCX paragraph gets from its style and its list: a heading level and a number.

Word saves no list numbers, only the rules for counting them.
"""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from agency.documents.formats.numerals import numeral
from agency.documents.formats.package import attribute

_HEADING = re.compile(r"heading ([1-9])|title", re.I)
_COUNTER = re.compile(r"%([1-9])")
_BODY_LEVEL = 9


def setting(element: Element, path: str) -> str | None:
    """The value at a path such as `pPr/pStyle`."""
    found = element.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return None if found is None else attribute(found, "val") or ""


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = _by(styles, "style", "styleId")
        self._lists = _by(numbering, "num", "numId")
        self._definitions = _by(numbering, "abstractNum", "abstractNumId")
        self._levels: dict[str, tuple[str, dict[int, Element]]] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        """The last number at each level. Lists with one definition count together."""
        self._begun: set[tuple[str, int]] = set()

    def heading_level(self, paragraph: Element) -> int:
        """From 1, or 0 for body text."""
        for source in self._sources(paragraph):
            if named := _HEADING.fullmatch(setting(source, "name") or ""):
                return int(named[1] or 1)
            if level := setting(source, "pPr/outlineLvl"):
                return int(level) + 1 if int(level) < _BODY_LEVEL else 0
        return 0

    def next_label(self, paragraph: Element) -> str:
        """Count the paragraph, and give its label: "4.2", "(a)", "-" or none."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        if list_id is None or list_id not in self._lists:
            return ""
        if list_id not in self._levels:
            self._levels[list_id] = self._load_levels(list_id)
        definition, levels = self._levels[list_id]
        depth = self._depth(paragraph, levels)
        if depth not in levels:
            return "-"
        counts = self._counts[definition]
        self._count(list_id, levels, depth, counts)
        if setting(levels[depth], "numFmt") == "bullet":
            return "-"
        legal = setting(levels[depth], "isLgl") not in (None, "0", "false")

        def written(counter: re.Match[str]) -> str:
            index = int(counter[1]) - 1
            if index not in counts or index not in levels:
                return ""
            system = setting(levels[index], "numFmt")
            return numeral(counts[index], None if legal and system != "decimalZero" else system)

        return _COUNTER.sub(written, setting(levels[depth], "lvlText") or "")

    def _count(
        self, list_id: str, levels: dict[int, Element], depth: int, counts: dict[int, int]
    ) -> None:
        overrides = _by(self._lists[list_id], "lvlOverride", "ilvl")
        for index, level in levels.items():
            override = overrides.get(str(index))
            restart = None if override is None else setting(override, "startOverride")
            start = int(restart or setting(level, "start") or 0)
            if index < depth:
                counts.setdefault(index, start)
            elif index == depth:
                restarts = restart and (list_id, depth) not in self._begun
                counts[index] = start if restarts or index not in counts else counts[index] + 1
            elif depth < int(setting(level, "lvlRestart") or index):
                counts.pop(index, None)
        self._begun.add((list_id, depth))

    def _depth(self, paragraph: Element, levels: dict[int, Element]) -> int:
        for source in self._sources(paragraph):
            if depth := setting(source, "pPr/numPr/ilvl"):
                return int(depth)
            if style := attribute(source, "styleId"):
                for index, level in levels.items():
                    if setting(level, "pStyle") == style:
                        return index
        return 0

    def _load_levels(self, list_id: str) -> tuple[str, dict[int, Element]]:
        """The id of the list's definition, and its levels as the list overrides them."""
        instance = self._lists[list_id]
        key = setting(instance, "abstractNumId") or ""
        if key in self._definitions and (link := setting(self._definitions[key], "numStyleLink")):
            owners = self._definitions.items()
            key = next((each for each, one in owners if setting(one, "styleLink") == link), key)
        levels = [*self._definitions.get(key, instance).iterfind("{*}lvl")]
        levels += instance.iterfind("{*}lvlOverride/{*}lvl")
        return key, {int(attribute(level, "ilvl") or 0): level for level in levels}

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        return next(filter(None, (setting(each, path) for each in self._sources(paragraph))), None)

    def _sources(self, paragraph: Element) -> list[Element]:
        """The paragraph, its style, and the styles that this is based on."""
        sources, name = [paragraph], setting(paragraph, "pPr/pStyle")
        while name and name in self._styles and self._styles[name] not in sources:
            sources.append(self._styles[name])
            name = setting(sources[-1], "basedOn")
        return sources


def _by(parent: Element, name: str, key: str) -> dict[str, Element]:
    return {attribute(each, key) or "": each for each in parent.iterfind(f"{{*}}{name}")}
