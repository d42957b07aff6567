"""Statistics on plain tables and predictions, for :class:`Results` and the verdicts."""
