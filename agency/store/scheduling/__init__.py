"""Schedules, their runs, the files that they have seen, and the beats that fire them."""
