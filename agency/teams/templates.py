"""Markdown templates. A template's placeholders decide which sections the roles fill."""

from functools import lru_cache

from jinja2 import Template, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

FILLED_BY_CODE = frozenset({"title", "source", "language", "assumptions", "warnings", "sources"})

_environment = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)


@lru_cache(maxsize=64)
def compiled(text: str) -> Template:
    return _environment.from_string(text)


@lru_cache(maxsize=64)
def placeholders(text: str) -> tuple[str, ...]:
    """The names that a template uses, in their order in it."""
    tree = _environment.parse(text)
    wanted = meta.find_undeclared_variables(tree)
    return tuple(dict.fromkeys(n.name for n in tree.find_all(nodes.Name) if n.name in wanted))
