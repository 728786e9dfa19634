"""The flow of a team that builds software."""
