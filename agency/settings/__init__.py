"""Settings from `agency.toml` in the working folder, overridden by `AGENCY_*` variables."""

from agency.settings.loading import load_settings
from agency.settings.section import PREFIX
from agency.settings.values import (
    DEFAULT,
    FILE,
    IN_FLIGHT,
    LOCAL,
    Endpoint,
    Price,
    Settings,
    cache_folder,
    variable,
)

__all__ = [
    "DEFAULT",
    "FILE",
    "IN_FLIGHT",
    "LOCAL",
    "PREFIX",
    "Endpoint",
    "Price",
    "Settings",
    "cache_folder",
    "load_settings",
    "variable",
]
