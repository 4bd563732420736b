"""The failure that users see."""


class Failure(Exception):
    """A failure that the user can act on. Its message names the cause in plain words."""
