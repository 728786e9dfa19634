"""The Python API."""

from agency.api.client import Client
from agency.api.job import Job
from agency.api.result import Result
from agency.errors import AgencyError
from agency.jobs.output.lines import Citation
from agency.jobs.status import Status
from agency.jobs.submitting.estimate import Estimate
from agency.settings import Settings

__all__ = ["AgencyError", "Citation", "Client", "Estimate", "Job", "Result", "Settings", "Status"]
