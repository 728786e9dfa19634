"""What each kind of role does with one card: the call to make, and what its reply means."""
