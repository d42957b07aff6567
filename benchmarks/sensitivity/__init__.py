"""Trials of ``fastsets gate`` on commits whose slowdowns are known."""
