"""Providers. Each file speaks one protocol: its name is a `family`, and its PLUGIN a Provider."""
