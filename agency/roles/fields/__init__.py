"""Roles with a schema. Each value is a point whose section is its JSON Pointer."""
