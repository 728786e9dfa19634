"""Markdown templates. A template's placeholders decide which sections the roles fill."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Self

from jinja2 import Template, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from agency.errors import AgencyError

FILLED_BY_CODE = frozenset({"title", "source", "language", "assumptions", "warnings", "sources"})

_environment = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)


class Items(str):
    """A section as Markdown. A template that loops over it gets its items, not its letters."""

    _items: list[str]

    def __new__(cls, text: str, items: list[str]) -> Self:
        self = super().__new__(cls, text)
        self._items = items
        return self

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    @classmethod
    def bullets(cls, lines: Iterable[str]) -> Self:
        items = list(lines)
        return cls("\n".join(f"- {item}" for item in items), items)

    @classmethod
    def paragraph(cls, sentences: Iterable[str]) -> Self:
        items = list(sentences)
        return cls(" ".join(items), items)


def fill(text: str, values: Mapping[str, str], name: str = "The team's template") -> str:
    try:
        return _compiled(text).render(values)
    except Exception as error:  # A template's expressions can raise anything.
        raise AgencyError(
            f"{name} cannot be filled: {error}. Write each placeholder like {{{{ key_points }}}}."
        ) from None


@lru_cache(maxsize=64)
def _compiled(text: str) -> Template:
    return _environment.from_string(text)


@lru_cache(maxsize=64)
def placeholders(text: str) -> tuple[str, ...]:
    """The names that a template uses, in their order in it."""
    tree = _environment.parse(text)
    wanted = meta.find_undeclared_variables(tree)
    return tuple(dict.fromkeys(n.name for n in tree.find_all(nodes.Name) if n.name in wanted))
