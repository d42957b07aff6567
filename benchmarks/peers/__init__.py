"""Side-by-side timings against other libraries and plain NumPy.

Each ``*_races`` module has ``races(data)``, which yields the races of one method family.
"""
