"""The errors that blame the caller. Any other exception is a bug in fastsets or a library."""


class InputError(ValueError):
    """Data, a parameter or an option cannot be used; the message names the cause."""


class TooLargeError(InputError, MemoryError):
    """A job was refused because it needs more memory than this process may take."""
