"""The refusal of a model's reply."""


class BadReply(Exception):
    """The reply cannot be used. The reason is written for the model to act on."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
