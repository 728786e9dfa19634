"""The commands, in files named as they are typed: `team release` is in team_release.py.

A command imports the product inside its function, so that help and completion stay quick.
"""
