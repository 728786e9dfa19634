"""What happens next, as pure functions of a card, an outcome and the team's routes."""
