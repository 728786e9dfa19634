"""The local stack's processes, and the way into its pages."""

from agency.cli.reports.parts import Part
from agency.local.stack import Stack


def report(stack: Stack) -> Part:
    web, flower, processes = stack.web(), stack.flower(), stack.processes()
    keys = {
        "web_url": web and web.url,
        "flower_url": flower and flower.url,
        "processes": [{"name": each.name, "pid": each.pid} for each in processes],
    }
    listed = ", ".join(f"{each.name} ({each.pid})" for each in processes)
    return Part(keys, [f"Up: {listed}" if listed else "The local stack is down."])


def ways_to_sign_in(stack: Stack) -> list[str]:
    """They hold passwords, so they are for stderr."""
    pages = {"web": stack.web(), "flower": stack.flower()}
    return [how_to_sign_in(page, way.url, way.password) for page, way in pages.items() if way]


def how_to_sign_in(page: str, url: str, password: str | None) -> str:
    secret = password or f"from AGENCY_{page.upper()}_PASSWORD"
    if page == "flower":
        return f"Flower: {url} (user agency, password {secret})"
    return f"Console: {url} (user admin, password {secret}) unless you have changed the accounts"
