"""Child processes that are restarted when they die and never outlive their parent."""

import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import click

POLL_SECONDS = 0.05
STOP_SECONDS = 20
STEADY_SECONDS = 3
LONGEST_PAUSE_SECONDS = 5

# Leads the children's process group. Its input closes when the parent ends, even by SIGKILL; it then ends the group.
KEEPER = "trap '' INT; read -r _; kill -INT 0; sleep 1; kill -KILL 0"


@dataclass
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    log: Path | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    process: subprocess.Popen[bytes] = field(init=False)
    started_at: float = field(init=False)
    restart_at: float | None = None
    pause: float = 0


class ChildFailed(click.ClickException):
    def __init__(self, child: Child) -> None:
        cause = "See the lines above."
        if child.log:
            cause = "\n".join([f"{child.log} ends:", *child.log.read_text(errors="replace").splitlines()[-4:]])
        super().__init__(f"{child.name} could not start (exit status {child.process.returncode}). {cause}")


class Supervisor:
    """Children have a process group of their own, so Ctrl-C reaches only the parent, which stops them in order."""

    def __init__(self, lock: int) -> None:
        self._lock = lock
        self._stages: list[Sequence[Child]] = []
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", KEEPER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for stage in reversed(self._stages):
            _stop(stage)
        self._keeper.kill()
        self._keeper.communicate()

    def start(self, *children: Child) -> None:
        """Start a stage. Stages stop last to first, and the children of one stage together."""
        stage: list[Child] = []
        self._stages.append(stage)
        for child in children:
            self._spawn(child)
            stage.append(child)

    def run(self, child: Child) -> None:
        """Run a child to its end."""
        self.start(child)
        if child.process.wait():
            raise ChildFailed(child)
        self._stages.pop()

    def wait_until(self, ready: Callable[[], object]) -> None:
        """Wait during start-up, when a child that gives up by itself is an error: a restart would fail alike."""
        while not ready():
            for child in self._dead():
                if child.process.returncode >= 0:
                    raise ChildFailed(child)
                self._restart_when_due(child)
            time.sleep(POLL_SECONDS)

    def supervise(self) -> None:
        """Restart whatever dies, until interrupted."""
        while True:
            for child in self._dead():
                self._restart_when_due(child)
            time.sleep(POLL_SECONDS)

    def _dead(self) -> list[Child]:
        return [child for stage in self._stages for child in stage if child.process.poll() is not None]

    def _restart_when_due(self, child: Child) -> None:
        now = time.monotonic()
        if child.restart_at is None:
            steady = now - child.started_at > STEADY_SECONDS
            # A kill says nothing about the next start, but an early exit does.
            failing = not steady and child.process.returncode != -signal.SIGKILL
            child.pause = min(2 * child.pause + 0.1, LONGEST_PAUSE_SECONDS) if failing else 0
            child.restart_at = now + child.pause
            click.echo(f"{child.name} stopped (exit status {child.process.returncode}); restarting it", err=True)
        if now >= child.restart_at:
            self._spawn(child)

    def _spawn(self, child: Child) -> None:
        with child.log.open("ab") if child.log else nullcontext() as output:
            child.process = subprocess.Popen(
                child.command,
                env=child.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[self._lock],
                process_group=self._keeper.pid,
            )
        child.started_at, child.restart_at = time.monotonic(), None


def _stop(children: Sequence[Child]) -> None:
    for child in children:
        child.process.send_signal(child.stop_signal)
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        try:
            child.process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            click.echo(f"{child.name} did not stop within {STOP_SECONDS} s; killing it", err=True)
            child.process.kill()
            child.process.wait()


def interrupt_on_signals() -> None:
    """Turn the first SIGINT, SIGTERM or SIGHUP into KeyboardInterrupt. Later ones cannot cut the clean-up short."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup is honoured
        signals.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in signals:
        signal.signal(number, interrupt)
