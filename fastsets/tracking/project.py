"""An asv project: its configuration, its commits, and each commit built by asv."""

import copy
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asv import environment, util
from asv.config import Config
from asv.plugin_manager import plugin_manager
from asv.repo import NoSuchNameError, get_repo

from fastsets.errors import InputError

# A shallow clone usually follows one branch, so deepening it would not bring in the others.
UNSHALLOW = 'git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*"'
_SETTINGS: dict[str, type] = dict.fromkeys(["repo", "results_dir", "env_dir", "benchmark_dir"], str)
_SETTINGS |= {"pythons": list, "plugins": list, "matrix": dict}
_DESCRIBE = "import json, os, sys; print(json.dumps([sys.executable, dict(os.environ)]))"


class BrokenBuildError(Exception):
    """A commit could not be built, or one of its benchmarks failed."""


@dataclass(frozen=True)
class Build:
    """An installed commit, and how to start the benchmarks in ``suite`` on it."""

    commit: str
    python: str
    variables: dict[str, str]
    suite: Path
    forks: bool
    timeout: float


@contextmanager
def _calling_asv() -> Iterator[None]:
    # asv reports on standard output, which is kept for the verdict.
    try:
        with redirect_stdout(sys.stderr):
            yield
    except util.UserError as error:
        raise InputError(str(error)) from error


def has_config() -> bool:
    """Whether asv would find a configuration in the current folder."""
    return any(Path(name).exists() for name in ("asv.conf.json", "asv.conf.jsonc"))


def load_config(path: Path | None = None) -> Any:
    """Read a configuration with asv. Its folders are relative to the file's own."""
    if path is None and not has_config():
        raise InputError("There is no asv.conf.json here; go to its folder, or give --config.")
    try:
        with _calling_asv():
            config = Config.load(path and str(path))
        for key, kind in _SETTINGS.items():
            if not isinstance(getattr(config, key), kind):
                raise TypeError(f"{key} must be a {kind.__name__}, got {getattr(config, key)!r}.")
        return config
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot read {path or 'asv.conf.json'}: {error}") from error


class Project:
    """The project that a configuration describes. Use it in the configuration's folder."""

    def __init__(self, config: Any, environment_name: str | None = None) -> None:
        self.config, self.environment_name = config, environment_name
        with _calling_asv():
            for plugin in config.plugins:
                try:
                    plugin_manager.import_plugin(plugin)
                except Exception as error:  # A plugin is the user's code, and can raise anything.
                    raise InputError(f"Cannot load asv's plugin {plugin}: {error!r}.") from error
            try:
                self.repo = get_repo(config)
                self.repo.pull()
            except util.ProcessError as error:
                raise InputError(f"asv cannot fetch the repo {config.repo}. {error}") from error
        # asv mirrors a remote repository into a folder named after the project.
        self.folder = Path(config.repo if Path(config.repo).is_dir() else config.project).resolve()

    def _git(self, *arguments: str) -> str:
        command = ["git", *arguments]
        reply = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        return reply.stdout.strip()

    def resolve(self, name: str) -> str:
        """Return the hash that a branch, tag or other revision stands for."""
        if self.repo.dvcs != "git":
            try:
                return self.repo.get_hash_from_name(name)
            except NoSuchNameError as error:
                raise InputError(f"There is no commit {name} here.") from error
        commit = self._git("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
        if "\n" in commit:
            raise InputError(f"{name} is a range; give BASE and HEAD as two commits.")
        # asv clones the clone, and from a shallow one Git copies only the local branches and tags.
        if self._git("rev-parse", "--is-shallow-repository") == "true" and (
            not commit
            or self._git("rev-list", "-1", commit, "--not", "HEAD", "--branches", "--tags")
        ):
            raise InputError(
                f"This is a shallow clone, in which asv cannot reach {name}. Run `{UNSHALLOW}`, "
                "and name a remote branch as origin/NAME. On GitHub Actions, give "
                "actions/checkout `fetch-depth: 0`."
            )
        if not commit:
            raise InputError(f"There is no commit {name} here.")
        return commit

    def _environment(self, side: str) -> Any:
        config = copy.copy(self.config)
        config.env_dir = str(Path(config.env_dir, f"gate-{side}").resolve())
        names = [self.environment_name] if self.environment_name else None
        found = next(environment.get_environments(config, names), None)
        if found is None:
            raise InputError("asv can create none of the environments; its messages are above.")
        if not found.can_install_project():
            raise InputError(
                "asv cannot install commits in an existing environment; "
                "choose another kind, as with `--environment virtualenv`."
            )
        return found

    def build(self, commit: str, side: str) -> Build:
        """Install a commit in the environment of its side, so that both can run at once."""
        with _calling_asv():
            place = self._environment(side)
            print(f"Building {commit[:8]} in {place.name}")
            try:
                place.create()
                place.install_project(self.config, self.repo, commit)
                reply = place.run(["-c", _DESCRIBE], env=os.environ | place.env_vars)
            except (util.ProcessError, util.UserError) as error:
                raise BrokenBuildError(
                    f"The commit {commit[:8]} does not build. {error}"
                ) from error
        python, variables = json.loads(reply.splitlines()[-1])
        forks = self.config.launch_method == "forkserver"
        suite = Path(self.config.benchmark_dir).resolve()
        return Build(commit, python, variables, suite, forks, self.config.default_benchmark_timeout)

    def own_suite(self, commit: str, scratch: Path) -> Path | None:
        """Check a commit out, and return its own version of the benchmarks' folder, if any."""
        suite = Path(self.config.benchmark_dir).resolve()
        if not suite.is_relative_to(self.folder):
            return None
        with _calling_asv():
            self.repo.checkout(str(scratch), commit)
        suite = scratch / suite.relative_to(self.folder)
        return suite if suite.is_dir() else None
