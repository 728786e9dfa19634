"""From a model's text to an object that fits the schema, or to a reason why not."""

import re
from itertools import islice
from typing import Any

import jsonschema_rs
import orjson

from agency.errors import AgencyError
from agency.models.bad_reply import BadReply
from agency.models.conform import conform, lists_every_key
from agency.models.salvage import CUT_OFF, MAX_DEPTH, TOO_DEEP, find_json
from agency.models.schemas import Schema, WireSchema, rewrite

PROBLEMS_NAMED = 3
PROBLEM_CHARACTERS = 160


class ReplySchema:
    """Build it once and reuse it: it holds compiled validators."""

    def __init__(self, name: str, schema: Schema, sent: Schema | None = None) -> None:
        """`sent` is a narrower schema to ask for."""
        self.name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
        self.schema = schema
        self.wire = WireSchema(sent or schema)
        try:
            self._validator = jsonschema_rs.validator_for(schema, offline=True)
            self._without_extras = jsonschema_rs.validator_for(
                rewrite(schema, _closed), offline=True
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            cause = str(error).partition("\n")[0]
            raise AgencyError(f"The schema of {name} is not valid JSON Schema: {cause}") from None

    def parse(self, text: str, cut_off: bool = False) -> dict[str, Any]:
        """Raises BadReply, with a reason to send back to the model."""
        if cut_off:
            raise BadReply(CUT_OFF)
        try:
            value = orjson.loads(text)
        except orjson.JSONDecodeError:
            return self._salvage(text)
        if isinstance(value, str):
            return self._salvage(value)  # JSON that was encoded twice.
        if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(value):
            raise BadReply(TOO_DEEP)
        if not isinstance(value, dict) or _hides_something(text, value):
            return self._salvage(text)
        if self._without_extras.is_valid(value) and self._validator.is_valid(value):
            return value
        return self._fit(value)

    def _salvage(self, text: str) -> dict[str, Any]:
        answer: dict[str, Any] | None = None
        problem: BadReply | None = None
        for found in find_json(text):
            try:
                fitted = self._fit(found)
            except BadReply as error:
                # A faulty answer after a good one may be its correction; before it, a draft.
                if answer is not None and self._is_attempt(found):
                    raise
                if problem is None or self._is_attempt(found):
                    problem = error
                continue
            if answer is not None and fitted != answer:
                raise BadReply("The reply holds different JSON objects. Send exactly one.")
            answer = fitted
        if answer is None:
            raise problem or BadReply("The reply holds no JSON object. Send one, and nothing else.")
        return answer

    def _fit(self, found: Any) -> dict[str, Any]:
        if isinstance(found, BadReply):
            raise found
        value = self._unwrapped(found)
        if not isinstance(value, dict):
            raise BadReply("The reply must be exactly one JSON object.")
        if self._is_echo(value):
            raise BadReply("The reply repeats the schema. Send an object with your own values.")
        fitted: dict[str, Any] = conform(value, self.schema, self.schema)
        errors = islice(self._validator.iter_errors(fitted), PROBLEMS_NAMED)
        if problems := "; ".join(map(_explain, errors)):
            raise BadReply(f"The JSON does not fit the schema: {problems}.")
        if value and not fitted and not self._names_a_field(value):
            raise BadReply("The JSON has none of the schema's fields.")
        return fitted

    def _unwrapped(self, value: Any) -> Any:
        """The object inside `[{...}]` or `{"review": {...}}`."""
        inner = value
        while isinstance(inner, dict | list) and len(inner) == 1 and not self._names_a_field(inner):
            (inner,) = inner.values() if isinstance(inner, dict) else inner
        return inner if self._names_a_field(inner) else value

    def _names_a_field(self, value: Any) -> bool:
        fields = self.schema.get("properties", {})
        return isinstance(value, dict) and not fields.keys().isdisjoint(value)

    def _is_echo(self, value: dict[str, Any]) -> bool:
        return (
            "properties" in value
            and value.get("type") == "object"
            and "properties" not in self.schema.get("properties", ())
        )

    def _is_attempt(self, found: Any) -> bool:
        return isinstance(found, BadReply) or self._names_a_field(self._unwrapped(found))


def _closed(node: Schema) -> Schema:
    return node | {"additionalProperties": False} if lists_every_key(node) else node


def _hides_something(text: str, value: dict[str, Any]) -> bool:
    """Whether valid JSON may hold a NUL, or a repeated key that the parser dropped."""
    return "\\u0000" in text or text.count('":') > orjson.dumps(value).count(b'":')


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        members = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for group in members for item in group if isinstance(item, dict | list)]
    return bool(level)


def _explain(error: jsonschema_rs.ValidationError) -> str:
    place = "/".join(map(str, error.instance_path))[:PROBLEM_CHARACTERS]
    message = error.message
    if len(message) > PROBLEM_CHARACTERS:
        # The offending value comes first, and the rule that it breaks last.
        message = f"{message[:40]}...{message[40 - PROBLEM_CHARACTERS :]}"
    return f"{place}: {message}" if place else message
