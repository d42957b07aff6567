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
# A shared process keeps the data of every benchmark that it has served.
_MOST_SERVED = 36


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
    independent: bool
    cache_key: str | None
    timeout: float | None
    cache_timeout: float | None


class NoResultError(Exception):
    """A benchmark failed or was skipped, for the reason in the message."""

    def __init__(self, runner: Runner, reason: str, *, skipped: bool = False) -> None:
        super().__init__(reason)
        self.runner, self.skipped = runner, skipped


class Runner:
    """Runs one job at a time on a build, each in a new process unless it may share one."""

    def __init__(self, build: Build, scratch: Path) -> None:
        self.build, self.scratch = build, Path(tempfile.mkdtemp(dir=scratch))
        self._log = self.scratch / "output"
        self._caches: dict[str, str] = {}
        self._server: Any = None
        self._busy = self._unread = self._resting = False
        self._served: set[str] = set()
        self._twins: dict[int, Runner] = {}

    def twin(self, number: int) -> Runner:
        """Return one of several runners of this build that work at once; number 0 is this one."""
        if number and number not in self._twins:
            self._twins[number] = Runner(self.build, self.scratch)
        return self._twins.get(number, self)

    def _send(self, request: dict[str, Any] | None) -> None:
        with suppress(BrokenPipeError):  # The reply will tell that the process has ended.
            print(json.dumps(request), file=self._server.stdin, flush=True)

    def _read(self) -> dict[str, Any]:
        line, self._unread = self._server.stdout.readline(), False
        reply = json.loads(line) if line else {"exit": self._stop_server()}
        self._busy = "exit" not in reply
        return reply

    def _start(self, do: str, folder: str | None, timeout: float | None, **job: Any) -> None:
        if self._resting and not self._served:
            self._send(None)
            self._await_exit()
        self._resting = False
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
                self._stop_server()  # A killed job may have left a request unread.
            raise NoResultError(self, output + ending)
        return reply

    def cases(self, *, lenient: bool) -> dict[str, Case]:
        """List the benchmarks. If ``lenient``, a file that cannot be imported just has none."""
        self._start("list", None, 600, lenient=lenient)
        found = self.reply()["cases"]
        self._await_exit()
        return {about["key"]: Case(**about) for about in found}

    def open(self, case: Case, *, shared: bool = False) -> None:
        """Begin a benchmark's setup; ``reply`` waits for its end.

        If ``shared``, it may follow other benchmarks in their process, and others may follow it.
        """
        shared = shared and case.cache_key is None
        has_room = case.key not in self._served and len(self._served) < _MOST_SERVED
        if not (shared and has_room and self._resting):
            self._served.clear()
        if case.cache_key and case.cache_key not in self._caches:
            folder = tempfile.mkdtemp(dir=self.scratch)
            self._start("cache", folder, case.cache_timeout or case.timeout, name=case.name)
            self.reply()
            self._await_exit()
            self._caches[case.cache_key] = folder
        cached = self._caches.get(case.cache_key or "")
        self._start("measure", cached, case.timeout, name=case.name, index=case.index)
        if shared:
            self._served.add(case.key)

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
        if self._busy and not self._resting:
            self._send({"rest": True} if self._served else None)
            with suppress(NoResultError):
                self._resting = "resting" in self.reply()

    def stop(self) -> None:
        """End the servers, so that the next job gets new addresses and a new hash seed."""
        for runner in self, *self._twins.values():
            runner._stop_server()

    def _stop_server(self) -> int:
        server, self._server = self._server, None
        self._busy = self._resting = False
        if server is None:
            return 0
        server.communicate()
        return server.returncode
