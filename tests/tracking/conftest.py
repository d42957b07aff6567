import json

import pytest

COLUMNS = ["result", "params", "version", "stats_q_25", "stats_q_75"]


@pytest.fixture
def record(tmp_path):
    """Write a commit's results, by title, as asv does. A value is a number, NaN or None."""
    benchmarks, folder = {"version": 2}, tmp_path / "results"

    def write(
        commit, values, *, machine="box", env="env", unit="seconds", spread=0.01, version="1"
    ):
        results = {}
        for title, value in values.items():
            benchmarks[title] = {"pretty_name": title, "unit": unit, "version": "1"}
            results[title] = [None if value is None else [value], [], version]
            if value is not None and unit == "seconds":
                results[title] += [[value * (1 - spread)], [value * (1 + spread)]]
        (folder / machine).mkdir(parents=True, exist_ok=True)
        (folder / machine / "machine.json").write_text("{}")
        (folder / "benchmarks.json").write_text(json.dumps(benchmarks))
        date = len(list(folder.glob("*/*")))
        about = {"commit_hash": commit, "date": date, "env_name": env, "result_columns": COLUMNS}
        (folder / machine / f"{commit}.json").write_text(json.dumps(about | {"results": results}))
        return folder

    return write
