"""What Python source offers and uses, read without running it."""

import ast
import re
import textwrap
from collections.abc import Iterator
from copy import copy

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITION = re.compile(r"^(?:class|def|async def) +([^\W_]\w*)", re.MULTILINE)
_TEST = re.compile(r"^( *(?:async )?def test)_?(?=\w*\()", re.MULTILINE)
_CHECKING_CALL = re.compile(r"assert|raises|warns|fail")


def parsed(text: str) -> ast.Module | None:
    try:
        return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def module_of(path: str) -> str:
    return path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def public_names(text: str) -> list[str]:
    return _DEFINITION.findall(text)


def interface(text: str) -> str:
    """The public signatures and assignments, with no bodies."""
    module = parsed(text)
    return "\n".join(map(ast.unparse, _public(module.body))) if module else ""


def _public(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            if not node.name.startswith("_") or node.name.endswith("__"):
                inner = list(_public(node.body)) if isinstance(node, ast.ClassDef) else []
                node.body = inner or [ast.Expr(ast.Constant(...))]
                yield node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and len(ast.unparse(node)) < 120:
            yield node


def stubs(text: str) -> set[str]:
    """The plain functions that have no code. A method or a decorated one may be meant so."""
    module = parsed(text)
    return {
        node.name
        for node in (module.body if module else ())
        if isinstance(node, _FUNCTIONS)
        and not node.decorator_list
        and all(map(_does_nothing, node.body))
    }


def _does_nothing(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def as_tests(code: str, start: str) -> str:
    """One criterion's code as tests whose names begin with `start`."""
    code = textwrap.dedent(code).strip()
    if _TEST.search(code):
        return _TEST.sub(rf"\g<1>{start.removeprefix('test')}_", code)
    return f"def {start}():\n{textwrap.indent(code or 'pass', '    ')}"


def empty_tests(module: ast.Module) -> list[str]:
    """The names of the tests that check nothing."""
    functions = [node for node in ast.walk(module) if isinstance(node, _FUNCTIONS)]
    helpers = {node.name for node in functions if any(_checks(n, set()) for n in _run_by(node))}
    return [
        node.name
        for node in functions
        if node.name.startswith("test") and not any(_checks(n, helpers) for n in _run_by(node))
    ]


def _run_by(function: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(function):
        if not isinstance(child, _FUNCTIONS):
            yield child
            yield from _run_by(child)


def _checks(node: ast.AST, helpers: set[str]) -> bool:
    if isinstance(node, ast.Call):
        name = ast.unparse(node.func)
        return name in helpers or bool(_CHECKING_CALL.search(name))
    return isinstance(node, ast.Assert) and not isinstance(node.test, ast.Constant)


def interfaces_used(module: ast.Module) -> dict[str, str]:
    """By dotted name, a statement that fails if there is no such thing."""
    imports: dict[str, tuple[str, str]] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                single = copy(node)
                single.names = [alias]
                imports[alias.asname or alias.name] = origin + alias.name, ast.unparse(single)
    imports = {local: each for local, each in imports.items() if local != "*"}
    used = dict(imports.values())
    for scope in module.body:
        made = {
            ast.unparse(node.targets[0]): ast.unparse(node.value.func)
            for node in ast.walk(scope)
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
        }
        for node in ast.walk(scope):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                owner, member = ast.unparse(node.func.value), node.func.attr
                if maker := imports.get(made.get(owner, "")):
                    probe = f"isinstance({made[owner]}, type) and {made[owner]}.{member}"
                    used[f"{maker[0]}.{member}"] = f"{maker[1]}; {probe}"
                elif found := imports.get(owner):
                    used[f"{found[0]}.{member}"] = f"{found[1]}; {owner}.{member}"
    return used
