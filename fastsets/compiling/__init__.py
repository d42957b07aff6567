"""Filling the cache of compiled code from several processes, for the command line."""
