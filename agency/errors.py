"""Errors that users see as a message, with no traceback."""


class AgencyError(Exception):
    """Bad usage or settings. The message names the cause and the next step."""
