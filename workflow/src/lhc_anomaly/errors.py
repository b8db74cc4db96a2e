"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A file, setting or argument that cannot be used. The message names the place and cause."""
