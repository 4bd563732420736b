"""The failure that users see."""


class HiloError(Exception):
    """A failure that the user can act on. Its message is one plain sentence that names the cause."""
