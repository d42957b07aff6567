"""asv times each function whose name starts with ``time_``."""

from words import distinct

TEXT = [f"word{number % 20}" for number in range(20_000)]


def time_distinct():
    distinct(TEXT)
