"""Machinery that every method family shares. Private to the package."""
