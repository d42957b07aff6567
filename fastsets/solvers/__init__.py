"""Numerical methods that several method families share."""
