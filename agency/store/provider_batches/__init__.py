"""Requests that wait for a provider's batch, and the batches that carry them."""
