"""A tiny project for ``fastsets gate`` to watch."""


def distinct(words):
    """Return the words without repeats, in their order."""
    return list(dict.fromkeys(words))
