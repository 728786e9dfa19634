"""One attempt at one call to a language model: prices, wire formats, replies and pacing."""
