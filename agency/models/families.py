"""What differs between servers and between models, as data."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from urllib.parse import urlsplit


class Output(Enum):
    """How a server is asked for JSON that fits a schema."""

    SCHEMA = auto()
    """It takes any schema."""
    OPENAI_STRICT = auto()
    ANTHROPIC_STRICT = auto()
    JSON_OBJECT = auto()
    """It promises only JSON, so the schema goes in the prompt."""


@dataclass(frozen=True, slots=True)
class Family:
    provider: str = "openai"
    """The plug-in that speaks its protocol."""
    output: Output = Output.SCHEMA
    max_tokens_field: str = "max_tokens"
    hosts: str | None = None
    """A pattern for the `host:port` of its servers."""
    names: str | None = None
    """A pattern for the models that only this family serves, also behind a proxy."""
    cuts_prompts: bool = False
    """Whether it may shorten a long prompt where others refuse it."""
    throttling: str | None = None
    """A pattern for its 429 messages that speak of quota and mean only "slow down"."""
    default_context: int = 8192


GENERIC = "generic"
OLLAMA = "ollama"

FAMILIES = {
    "openai": Family(
        output=Output.OPENAI_STRICT,
        max_tokens_field="max_completion_tokens",
        hosts=r"(^|\.)(api\.openai|openai\.azure)\.com:",
        names=r"(ft:)?(gpt-(?!oss)[3-9]|chatgpt-|o[1-9](-|$))",
        default_context=128_000,
    ),
    "anthropic": Family(
        provider="anthropic",
        output=Output.ANTHROPIC_STRICT,
        hosts=r"^api\.anthropic\.com:",
        default_context=200_000,
    ),
    "deepseek": Family(
        output=Output.JSON_OBJECT,
        hosts=r"^api\.deepseek\.com:",
        names=r"deepseek-(chat|reasoner)$",
        default_context=64_000,
    ),
    "qwen": Family(
        output=Output.JSON_OBJECT,
        hosts=r"(^dashscope[\w-]*|\.maas)\.aliyuncs\.com:",
        names=r"qwen[\d.]*-(max|plus|turbo|flash|long)\b",
        throttling=r"allocated quota|exceeded your current quota",
        default_context=30_000,
    ),
    "vllm": Family(),
    OLLAMA: Family(hosts=r":11434$", cuts_prompts=True, default_context=4096),
    GENERIC: Family(cuts_prompts=True),
}

_NEW_OPENAI = r"o[1-9](-|$)|gpt-[5-9]"
# The models that take a temperature are listed, so that one released later is sent none.
_NEW_CLAUDE = r"claude-(?![23]|(opus|sonnet|haiku)-4([-.][0-6]\b|-\d{8}|$))"
_REFUSES_TEMPERATURE = re.compile(f"{_NEW_OPENAI}|{_NEW_CLAUDE}")
_REASONS = re.compile(
    rf"{_NEW_OPENAI}|{_NEW_CLAUDE}|gpt-oss|qwq|qwen3(?!.*(instruct|coder))|magistral"
    r"|deepseek-(r1|v[4-9]|flash)|gemini-(2\.5|[3-9])|grok-[4-9]|glm-(4\.[5-9]|[5-9])"
    r"|.*(?<!non-)(think|reason)"
)
_BILLS_CACHE_WRITES = re.compile(r"gpt-(5\.([6-9]|\d\d)|[6-9])")
_HOSTED_ONLY = re.compile(
    rf"{FAMILIES['openai'].names}|{FAMILIES['deepseek'].names}|claude-|gemini-"
)


@cache
def quirks_of(family: str) -> Family:
    """A provider with no entry above is a family of its own."""
    return FAMILIES.get(family) or Family(provider=family)


def guess_family(url: str, name: str) -> str:
    parts = urlsplit(url)
    address = f"{parts.hostname}:{parts.port or ''}"
    for family, quirks in FAMILIES.items():
        if quirks.hosts and re.search(quirks.hosts, address):
            return family
    if parts.path.removesuffix("/v1").endswith("/anthropic"):
        return "anthropic"
    for family, quirks in FAMILIES.items():
        if quirks.names and re.match(quirks.names, name.lower()):
            return family
    return GENERIC


def bare_name(name: str) -> str:
    """The name without the vendor that gateways put first, as in `openai/gpt-5`."""
    return name.lower().rpartition("/")[2]


@cache
def takes_temperature(name: str) -> bool:
    return not _REFUSES_TEMPERATURE.match(bare_name(name))


@cache
def reasons(name: str) -> bool:
    return bool(_REASONS.match(bare_name(name)))


def bills_cache_writes(family: str, name: str) -> bool:
    return family == "anthropic" or bool(_BILLS_CACHE_WRITES.match(bare_name(name)))


@cache
def takes_breakpoints(url: str, name: str) -> bool:
    """A gateway may refuse the fields, so only OpenAI itself gets them."""
    return urlsplit(url).hostname == "api.openai.com" and bills_cache_writes("openai", name)


def is_hosted_only(name: str) -> bool:
    """Whether nobody can run this model for free, whatever address it is reached at."""
    return bool(_HOSTED_ONLY.match(bare_name(name)))
