"""From the tokens of one whole JSON value to the value, whatever its slips of syntax."""

import json
import math
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import json_repair

from agency.models.bad_reply import BadReply
from agency.text import storable

_STAND_IN = re.compile("\0[0-9]+\0")
_REQUOTED = {"\\'": "'", '"': '\\"', "\\x": "\\u00"}
_BEFORE_VALUE = ("{", "[", ",", ":")
_AFTER_VALUE = ("}", "]", ",", ":")


def load(tokens: list[str]) -> Any:
    try:
        value = json.loads("".join(tokens), strict=False, object_pairs_hook=_unambiguous)
    except ValueError:
        value = _repaired(tokens)
    return _map_leaves(value, _fit_to_store)


def _repaired(tokens: list[str]) -> Any:
    """json-repair trims and unquotes sound strings too, so it sees only stand-ins for those."""
    places = [place for place, token in enumerate(tokens) if not token.isspace()]
    _refuse_gaps([tokens[place] for place in places])
    masked = list(tokens)
    stand_ins: dict[str, str] = {}
    for before, place, after in zip(places, places[1:], places[2:], strict=False):
        stands_alone = tokens[before] in _BEFORE_VALUE and tokens[after] in _AFTER_VALUE
        if stands_alone and (content := _string_content(tokens[place])):
            stand_in = stand_ins.setdefault(content, f"\0{len(stand_ins)}\0")
            masked[place] = f'"{stand_in}"'
    try:
        value = json_repair.loads("".join(masked), skip_json_loads=True)
    except ValueError:
        raise BadReply("The reply is not valid JSON.") from None
    if _count_fields(value) < tokens.count(":"):
        raise BadReply("The reply is not valid JSON, or gives a field twice.")
    contents = {stand_in: content for content, stand_in in stand_ins.items()}
    return _map_leaves(value, lambda leaf: _unmasked(leaf, contents))


def _string_content(token: str) -> str | None:
    """What a string in JSON's or Python's notation holds, or None for any other token."""
    if not token.startswith(('"', "'")):
        return None
    inner = re.sub(r'\\.|"', lambda match: _REQUOTED.get(match[0], match[0]), token[1:-1])
    try:
        return str(json.loads(f'"{inner}"', strict=False))
    except ValueError:
        return None


def _unmasked(leaf: Any, contents: dict[str, str]) -> Any:
    if not isinstance(leaf, str):
        return leaf
    return _STAND_IN.sub(lambda match: contents.get(match[0], match[0]), leaf)


def _count_fields(value: Any) -> int:
    if isinstance(value, dict):
        return len(value) + sum(map(_count_fields, value.values()))
    return sum(map(_count_fields, value)) if isinstance(value, list) else 0


def _refuse_gaps(tokens: list[str]) -> None:
    for before, token in pairwise(tokens):
        if before in _BEFORE_VALUE and (token in ("...", "…") or before + token in (":,", ":}")):
            raise BadReply("A value in the JSON is left out. Write every value in full.")


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields and fields[name] != value:
            raise BadReply(f"The field {storable(name)[:60]!r} is given twice. Give it once.")
        fields[name] = value
    return fields


def _map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list):
        return [_map_leaves(item, change) for item in value]
    if isinstance(value, dict):
        return {change(name): _map_leaves(item, change) for name, item in value.items()}
    return change(value)


def _fit_to_store(leaf: Any) -> Any:
    if isinstance(leaf, str):
        # json-repair leaves the two halves of an escaped emoji apart.
        return storable(leaf.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    if isinstance(leaf, int | float) and not abs(leaf) < 2**63:
        if not math.isfinite(number := float(str(leaf))):
            raise BadReply("The JSON holds a number that is not finite.")
        return number
    return leaf
