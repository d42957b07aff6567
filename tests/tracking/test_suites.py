import subprocess
import sys
from pathlib import Path


def test_asv_checks_our_suites_without_complaint():
    command = [sys.executable, "-m", "asv", "check", "--environment", "existing"]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert "No problems found" in output
    assert "failed" not in output
