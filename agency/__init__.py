"""Teams of language-model roles on Celery and Postgres."""

# Not from typing: under `python -m agency`, a file in the working folder could shadow any import.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from agency.api import AgencyError, Citation, Client, Estimate, Job, Result, Settings, Status

__all__ = ["AgencyError", "Citation", "Client", "Estimate", "Job", "Result", "Settings", "Status"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The API is imported on first use, so that `agency --help` stays quick."""
        if name in __all__:
            import agency.api

            return getattr(agency.api, name)
        raise AttributeError(f"module 'agency' has no attribute {name!r}")
