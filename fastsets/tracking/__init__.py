"""Judging a project's asv benchmarks: two commits side by side, or a recorded history."""
