"""What a developer may change, and its changes applied to the code."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from agency.flow.software.work import Files
from agency.roles.brief import Brief
from agency.text import unfenced
from agency.workspace.repository import Blob, path_fault

BYTE_ORDER_MARK = "\ufeff"


class Refused(Exception):
    """The message tells the developer what to change."""


def matches(path: str, patterns: Iterable[str]) -> bool:
    """By the whole path or by the file's name, in any letter case."""
    names = (path.casefold(), PurePosixPath(path).name.casefold())
    return any(fnmatchcase(name, each.casefold()) for each in patterns for name in names)


def check_declared(brief: Brief, paths: list[str], tree: Mapping[str, Blob]) -> None:
    testers = brief.cast.team.workspace.tests.replace("{card}", "[0-9]*")
    planned = {**dict.fromkeys(paths, Blob(b"")), **tree, testers: Blob(b"")}
    for path in paths:
        if fault := path_fault(path, planned):
            raise Refused(f"{path!r} {fault}.")
        if fnmatchcase(path.casefold(), testers.casefold()):
            raise Refused(f"{path} is the tester's. Leave it out of files.")
        if matches(path, brief.role.forbidden.files):
            raise Refused(f"You may not change {path}. Leave it out of files.")
    story = brief.work.story
    asks_for_tests = re.search("test|测试", f"{brief.cast.setup.goal} {story.text}", re.IGNORECASE)
    if brief.work.purpose == "story" and all(map(is_a_test, paths)) and not asks_for_tests:
        raise Refused("Those are only tests. Name the file in which the card's code goes.")


def is_a_test(path: str) -> bool:
    return matches(path, ["test_*", "*_test.*", "*.test.*", "*.spec.*"])


def readable(blob: Blob) -> str:
    text = blob.content.decode(errors="replace").replace("\0", "")
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")


def applied(
    changes: Iterable[dict[str, Any]], tree: Mapping[str, Blob], partly_shown: Collection[str]
) -> Files:
    texts: dict[str, str] = {}
    for change in changes:
        path, old, new = change["path"], change.get("old", ""), change["code"]
        if not old and path in partly_shown:
            raise Refused(f"You saw only parts of {path}, so give in old the lines to replace.")
        if not old:
            code = new if path.endswith(".md") else unfenced(new)
            texts[path] = code + "\n" * (code[-1:] not in "\n")
            continue
        text = texts.get(path, readable(tree.get(path, Blob(b""))))
        if (count := text.count(old)) != 1:
            raise Refused(f"old must stand once in {path}, not {count} times: {old[:80]!r}.")
        texts[path] = text.replace(old, new)
    return {path: _saved_like(tree.get(path), text) for path, text in texts.items()}


def _saved_like(original: Blob | None, text: str) -> str:
    """With the line ends and the byte-order mark that the file had."""
    before = (original and original.text) or ""
    if 2 * before.count("\r\n") > before.count("\n"):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    return BYTE_ORDER_MARK * before.startswith(BYTE_ORDER_MARK) + text
