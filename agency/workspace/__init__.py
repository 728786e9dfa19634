"""A copy of the user's repository: reading it, merging changes to it, and testing it."""
