"""The commands against a real Git repository, whose commits asv builds and installs."""

import subprocess
import sys
from pathlib import Path

import pytest

from fastsets.cli import main
from fastsets.tracking.project import UNSHALLOW

# As after `asv quickstart`: comments, a trailing comma and no benchmark_dir.
CONFIG = """{
    // The version of the config file format.
    "version": 1, "project": "toy", "repo": ".", "branches": ["HEAD"],
    "environment_type": "offline", "plugins": [".offline_environment"],
    "matrix": {"env_nobuild": {"TOY": "set"}}, "launch_method": "forkserver",
    "build_command": ["python -m py_compile toy.py"],
    "install_command": ["python -m zipfile -c {env_dir}/toy.zip toy.py"],
    "uninstall_command": [],
}"""
# asv's own environments fetch their tools from the internet.
PLUGIN = """
import site, venv
from pathlib import Path
from asv.environment import Environment

class Offline(Environment):
    tool_name = "offline"

    def __init__(self, conf, python, requirements, variables):
        self._python, self._requirements = python, requirements
        super().__init__(conf, python, requirements, variables)

    def _setup(self):
        venv.create(self._path, symlinks=True)
        (packages,) = Path(self._path).glob("lib/*/site-packages")
        paths = [f"{self._path}/toy.zip", *site.getsitepackages()]
        (packages / "paths.pth").write_text("\\n".join(paths))

    def run(self, args, **kwargs):
        return self.run_executable("python", args, **kwargs)
"""
TOY = """
import time
def work(n): sum(range(n))
def pause(): pass
def accuracy(): return 95
"""
SUITE = """
import os
import toy
assert os.environ["TOY"] == "set"

def track_accuracy():
    print("Benchmarks may print.")
    return toy.accuracy()
track_accuracy.unit, track_accuracy.worse = "%", "lower"
track_accuracy.pretty_name = "Accuracy | <b>"

def time_pause(): toy.pause()

class Work:
    params = [300, 5000]
    def setup_cache(self): return {"scale": 1}
    def setup(self, cache, n): self.sizes = [n * cache["scale"]]
    def time_work(self, cache, n): toy.work(self.sizes.pop())
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The gate is tested on Linux.")


def git(*arguments):
    identity = ["-c", "user.name=Toy", "-c", "user.email=toy@example.org"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    git("add", *files)
    git("commit", "-m", "Change")


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    (tmp_path / "toy").mkdir()
    monkeypatch.chdir(tmp_path / "toy")
    git("init", "-b", "main")
    commit(
        {"asv.conf.json": CONFIG, "offline_environment.py": PLUGIN, "toy.py": TOY}
        | {"benchmarks/__init__.py": "", "benchmarks/suite.py": SUITE}
    )
    git("switch", "-c", "work")


def gate(change, *options):
    commit({"toy.py": TOY + change})
    return main(["gate", "main", *options])


def test_more_work_is_flagged_for_its_own_parameter_alone(capsys):
    change = "def work(n): sum(range(9 * n if n == 300 else n))"
    assert gate(change, "--bench", "work", "--factor", "2") == 3
    *_, line, headline = capsys.readouterr().out.splitlines()
    assert line.startswith("suite.Work.time_work (300): ")
    assert "% to +" in line
    assert headline.startswith("1 of 2 benchmarks are worse")


def test_waiting_counts_although_it_takes_no_cpu_time():
    commit({"toy.py": TOY + "def pause(): sum(range(50_000))"})
    git("branch", "-f", "main")
    change = "def pause(): sum(range(50_000)); time.sleep(0.03)"
    assert gate(change, "--bench", "pause", "--factor", "1.5") == 3


@pytest.mark.parametrize(("accuracy", "status", "heading"), [(50, 3, "Worse"), (99, 0, "Better")])
def test_an_accuracy_may_rise_but_not_fall(accuracy, status, heading, monkeypatch):
    commit({"toy.py": TOY + f"def accuracy(): return {accuracy}"})
    monkeypatch.chdir("..")
    options = ["--config", "toy/asv.conf.json", "--summary", "page.md", "--bench", "accuracy"]
    assert main(["gate", "main", *options]) == status
    page = Path("page.md").read_text("utf-8")
    assert f"### {heading}" in page
    assert f"| 95 % | {accuracy} % |" in page
    assert "Accuracy | <b>" not in page


CROWD = """
import os, toy
independent, served = {independent}, []

def track_value(n):
    served.append(n)
    with open({log!r}, "a") as log:
        print(os.getpid(), n, file=log)
    assert n != 7 or served == [7], "This one needs a process of its own after all."
    return toy.accuracy() if n == 5 else n
track_value.params, track_value.unit = list(range(16)), "%"

def time_work(n): toy.work(n)
time_work.params = [300, 5000]
"""


@pytest.mark.parametrize(
    ("independent", "launch"), [(True, "forkserver"), (True, "spawn"), (False, "forkserver")]
)
def test_only_independent_benchmarks_share_processes_and_get_the_same_verdicts(
    independent, launch, tmp_path, capsys
):
    log = tmp_path / "served"
    suite = CROWD.format(independent=independent, log=str(log))
    commit({"asv.conf.json": CONFIG.replace("forkserver", launch), "benchmarks/crowd.py": suite})
    change = "def accuracy(): return 50\ndef work(n): sum(range(9 * n if n == 300 else n))"
    assert gate(change, "--bench", "crowd", "--factor", "2") == 3
    *_, first, second, headline = capsys.readouterr().out.splitlines()
    found = {line.partition(":")[0] for line in (first, second)}
    assert found == {"crowd.track_value (5)", "crowd.time_work (300)"}
    assert headline.startswith("2 of 18 benchmarks are worse")
    calls = [tuple(line.split()) for line in log.read_text().splitlines()]
    assert len(set(calls)) == len(calls)
    assert (len({pid for pid, _ in calls}) < len(calls)) == independent


def test_every_kind_of_benchmark_runs_without_forking(capsys):
    suite = "def timeraw_start(): return 'import toy'\ndef peakmem_idle(): pass"
    commit({"asv.conf.json": CONFIG.replace("forkserver", "spawn"), "benchmarks/more.py": suite})
    assert gate("# equal", "--bench", "more|accuracy|300", "--factor", "100") == 0
    assert "0 of 4 benchmarks are worse" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("def accuracy(: pass", "does not build"),
        ("import nowhere", "No module named 'nowhere'"),
        ("def accuracy(): return 1 / 0", "ZeroDivisionError"),
        ("def accuracy(): return float('nan')", "It is skipped"),
        ("def accuracy(): import os; os.kill(os.getpid(), 9)", "status -9"),
    ],
)
def test_what_stops_running_is_broken_not_slow(change, message, capsys):
    assert gate(change, "--bench", "accuracy") == 1
    assert message in capsys.readouterr().err


def test_asvs_skips_and_samples_are_understood(capsys):
    suite = """
import toy
def setup_cache(): return 1
def time_skipped(cache, n): 1 / n
time_skipped.params, time_skipped.skip_params = [0], [(0,)]
def track_sampled(cache): return {"samples": [0, toy.accuracy(), 1000], "number": 1}
"""
    commit({"benchmarks/more.py": suite})
    assert gate("def accuracy(): return 50", "--bench", "more") == 3
    skipped, sampled, _ = capsys.readouterr().out.splitlines()
    assert skipped == "not compared: more.time_skipped (0): skipped"
    assert sampled.startswith("more.track_sampled: 95 -> 50, -45 (exact)")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (".offline_environment", ".nope", "plugin .nope: ModuleNotFoundError"),
        ('"repo": "."', '"repo": "absent.git", "dvcs": "git"', "cannot fetch the repo absent.git"),
    ],
)
def test_mistakes_in_the_configuration(right, wrong, message, capsys):
    commit({"asv.conf.json": CONFIG.replace(right, wrong)})
    assert main(["gate", "main"]) == 2
    assert message in capsys.readouterr().err


def test_a_benchmark_that_hangs_is_broken(capsys):
    commit({"benchmarks/suite.py": SUITE + "track_accuracy.timeout = 1"})
    assert gate("def accuracy(): time.sleep(60)", "--bench", "accuracy") == 1
    assert "timed out" in capsys.readouterr().err


def test_the_base_uses_its_own_suite_where_todays_does_not_load(capsys):
    moved = SUITE.replace("import toy", "import toy\nfrom toy import new")
    commit({"benchmarks/suite.py": moved + "def track_new(): return new"})
    assert gate("new = 1\ndef accuracy(): return 50", "--bench", "track") == 3
    assert "not compared: suite.track_new: absent at the base" in capsys.readouterr().out


def test_the_advice_for_a_shallow_clone_works(tmp_path, monkeypatch, capsys):
    commit({"toy.py": TOY + "def accuracy(): return 50"})
    git("clone", "--depth", "1", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    command = ["gate", "origin/main", "--bench", "accuracy"]
    for _ in range(2):  # The commit is absent at first, and then out of asv's reach.
        assert main(command) == 2
        assert f"shallow clone, in which asv cannot reach origin/main. Run `{UNSHALLOW}`" in (
            capsys.readouterr().err
        )
        git("fetch", "--depth", "1", "origin", "main:refs/remotes/origin/main")
    subprocess.run(UNSHALLOW, shell=True, check=True, capture_output=True)
    assert main(command) == 3


def test_history_reads_what_asv_recorded(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path))
    commit({"toy.py": TOY + "def pause(): time.sleep(0.05)"})
    for words in ("machine --yes", "run ALL --quick --bench pause"):
        subprocess.run([sys.executable, "-m", "asv", *words.split()], check=True)
    assert main(["history"]) == 0
    assert "x slower" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no commit nowhere"),
        (["main..work"], "main..work is a range"),
        (["main", "--factor", "1"], "above 1"),
        (["main", "--bench", "("], "not a regular expression"),
        (["main", "--summary", "no/page.md"], "a folder that exists"),
        (["main", "--config", "toy.py"], "Cannot read toy.py"),
        (["main", "--config", "absent.json"], "absent.json not found"),
        (["main", "--environment", "existing"], "cannot install commits"),
    ],
)
def test_mistakes_in_the_command(arguments, message, capsys):
    commit({"README": ""})
    assert main(["gate", *arguments]) == 2
    assert message in capsys.readouterr().err
