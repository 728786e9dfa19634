"""A software team's settings for its tests and its gates."""

from agency.teams.parts import Workspace

__all__ = ["Workspace"]
