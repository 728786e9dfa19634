"""A human's answers: to a card (inbox), as a new result (editing), or to one point (settling)."""
