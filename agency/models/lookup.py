"""Fills in what the user left out of a model's description."""

from agency.errors import AgencyError
from agency.models.catalogue import find_listing, listed_price
from agency.models.families import (
    FAMILIES,
    GENERIC,
    OLLAMA,
    bills_cache_writes,
    guess_family,
    quirks_of,
    reasons,
)
from agency.models.model import Model, Tier
from agency.models.network import is_private
from agency.models.probe import Findings, probe
from agency.models.wire import Provider
from agency.settings import LOCAL, Endpoint, Price
from agency.teams import plugins

TIMEOUT = 90
SLOW_TIMEOUT = 900
"""For a model that reasons, or a server of the user's own, where calls queue."""
CACHE_WRITE_MARKUP = 1.25
FREE = Price(input=0, output=0)


def describe(alias: str, endpoint: Endpoint) -> Model:
    family = _family(alias, endpoint)
    found = _ask_server(endpoint, family)
    family = endpoint.family or found.family or family

    given_price = endpoint.price or (FREE if alias == LOCAL else None)
    context = endpoint.context_tokens or found.context_tokens
    price = _given_tiers(given_price, family, endpoint.name) if given_price else None
    if not (price and context) and (listing := find_listing(endpoint.url, endpoint.name)):
        price = price or listed_price(listing)
        context = context or listing.context_window

    slow = family == OLLAMA or is_private(endpoint.url) or reasons(endpoint.name)
    return Model(
        alias=alias,
        name=endpoint.name,
        url=endpoint.url,
        family=family,
        context_tokens=context or quirks_of(family).default_context,
        context_guessed=not context,
        timeout=endpoint.timeout or (SLOW_TIMEOUT if slow else TIMEOUT),
        price=price,
        rpm=endpoint.rpm,
        tpm=endpoint.tpm,
        fallback=endpoint.fallback,
    )


def provider_for(alias: str, endpoint: Endpoint) -> Provider:
    name = quirks_of(_family(alias, endpoint)).provider
    provider: Provider = plugins.plugin(plugins.PROVIDERS, name)
    return provider


def _family(alias: str, endpoint: Endpoint) -> str:
    family = endpoint.family or guess_family(endpoint.url, endpoint.name)
    if family not in FAMILIES:
        if family not in (added := plugins.installed(plugins.PROVIDERS)):
            known = ", ".join(dict.fromkeys([*FAMILIES, *added]))
            raise AgencyError(f"The model {alias!r} has the family {family!r}: use one of {known}.")
        plugins.plugin(plugins.PROVIDERS, family)  # A fault in it shows now, and not in a worker.
    return family


def _ask_server(endpoint: Endpoint, family: str) -> Findings:
    described = endpoint.family and endpoint.context_tokens
    if described or family not in (GENERIC, OLLAMA, "vllm"):
        return Findings()
    return probe(endpoint.url, endpoint.name, endpoint.key, family)


def _given_tiers(price: Price, family: str, name: str) -> tuple[Tier, ...]:
    write = price.input * (CACHE_WRITE_MARKUP if bills_cache_writes(family, name) else 1)
    tier = Tier(
        input=price.input,
        output=price.output,
        cached_input=price.input if price.cached_input is None else price.cached_input,
        cache_write=write if price.cache_write is None else price.cache_write,
    )
    return (tier,)
