"""The small model that the stack serves when the user names none."""

from agency.errors import AgencyError
from agency.local.home import Address
from agency.local.supervisor import Program
from agency.settings import Endpoint

NOTICE = ""


def download() -> None:
    raise AgencyError("The local model is not built yet: set AGENCY_MODEL and AGENCY_MODEL_URL")


def endpoint(address: Address) -> Endpoint:
    raise NotImplementedError


def server(address: Address) -> Program:
    raise NotImplementedError
