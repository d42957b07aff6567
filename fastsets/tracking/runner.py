"""Starting and talking to ``worker.py`` in one commit's environment."""

import json
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastsets.tracking.project import Build

_WORKER = Path(__file__).with_name("worker.py")


@dataclass(frozen=True)
class Case:
    """An asv benchmark with one choice of its parameters. ``key`` is what ``--bench`` matches."""

    key: str
    name: str
    index: int
    title: str
    unit: str
    version: str
    timed: bool
    worse: str | None
    cache_key: str | None
    timeout: float | None
    cache_timeout: float | None


class NoResultError(Exception):
    """A benchmark failed or was skipped, for the reason in the message."""

    def __init__(self, runner: Runner, reason: str, *, skipped: bool = False) -> None:
        super().__init__(reason)
        self.runner, self.skipped = runner, skipped


class Runner:
    """Runs one job at a time on a build, each in a new process."""

    def __init__(self, build: Build, scratch: Path) -> None:
        self.build, self.scratch = build, Path(tempfile.mkdtemp(dir=scratch))
        self._log = self.scratch / "output"
        self._caches: dict[str, str] = {}
        self._server: Any = None
        self._busy = self._unread = False

    def _send(self, request: dict[str, Any] | None) -> None:
        with suppress(BrokenPipeError):  # The reply will tell that the process has ended.
            print(json.dumps(request), file=self._server.stdin, flush=True)

    def _read(self) -> dict[str, Any]:
        line, self._unread = self._server.stdout.readline(), False
        reply = json.loads(line) if line else {"exit": self.stop()}
        self._busy = "exit" not in reply
        return reply

    def _start(self, do: str, folder: str | None, timeout: float | None, **job: Any) -> None:
        self._log.write_bytes(b"")
        if self._server is None:
            build = self.build
            with self._log.open("ab") as log:
                self._server = subprocess.Popen(
                    [build.python, _WORKER, build.suite, "fork" if build.forks else "spawn"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    cwd=self.scratch,
                    env=build.variables,
                    text=True,
                )
        folder = folder or tempfile.mkdtemp(dir=self.scratch)
        self._send(job | {"do": do, "folder": folder, "timeout": timeout or self.build.timeout})
        self._busy = self._unread = True

    def _await_exit(self) -> None:
        while self._busy:
            self._read()

    def reply(self) -> dict[str, Any]:
        """Wait for the job's next answer."""
        reply = self._read()
        if "skipped" in reply:
            self._await_exit()
            raise NoResultError(self, "It is skipped.", skipped=True)
        if "exit" in reply:
            late = -reply["exit"] == getattr(signal, "SIGALRM", None)
            ending = "It timed out." if late else f"It ended with status {reply['exit']}."
            output = self._log.read_text("utf-8", "replace")[-3000:]
            if reply["exit"] < 0:
                self.stop()  # A killed job may have left a request unread.
            raise NoResultError(self, output + ending)
        return reply

    def cases(self, *, lenient: bool) -> dict[str, Case]:
        """List the benchmarks. If ``lenient``, a file that cannot be imported just has none."""
        self._start("list", None, 600, lenient=lenient)
        found = self.reply()["cases"]
        self._await_exit()
        return {about["key"]: Case(**about) for about in found}

    def open(self, case: Case) -> None:
        """Begin a benchmark's setup; ``reply`` waits for its end."""
        if case.cache_key and case.cache_key not in self._caches:
            folder = tempfile.mkdtemp(dir=self.scratch)
            self._start("cache", folder, case.cache_timeout or case.timeout, name=case.name)
            self.reply()
            self._await_exit()
            self._caches[case.cache_key] = folder
        cached = self._caches.get(case.cache_key or "")
        self._start("measure", cached, case.timeout, name=case.name, index=case.index)

    def request(self, *, number: int | None) -> None:
        """Have ``number`` calls of the open benchmark timed or, given ``None``, its value found."""
        self._send({"number": number})
        self._unread = True

    def ask(self, *, number: int | None) -> dict[str, Any]:
        """Make a request and wait for the answer."""
        self.request(number=number)
        return self.reply()

    def close(self) -> None:
        """End the open benchmark, if any, and wait for its teardown."""
        if self._unread:
            with suppress(NoResultError):
                self.reply()
        if self._busy:
            self._send(None)
            with suppress(NoResultError):
                self.reply()

    def stop(self) -> int:
        """End the server, so that the next job gets new addresses and a new hash seed."""
        server, self._server = self._server, None
        if server is None:
            return 0
        server.communicate()
        return server.returncode
