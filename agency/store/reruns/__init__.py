"""Paying once: replies that serve again, what has changed, and corrections that carry over."""
