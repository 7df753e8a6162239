"""Compares ways of running a GPU workload, which prints a time for each line that it is given.

Each way is a process that stays alive, and they take turns in shuffled order, so that each round
compares them within a moment. The workload's own threads are held to one CPU, the same for all, and a
tool's threads are left free. They are started afresh several times, as one process can differ
from the next. Intervals are 95% for the median, by resampling starts and rounds.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Callable

Round = dict[str, float]
Commands = dict[str, tuple[list[str], list[str]]]  # what goes before the workload, and the workload

STARTS = int(os.environ.get("STARTS", "4"))
ROUNDS = int(os.environ.get("ROUNDS", "20"))


class Runner:
    def __init__(self, prefix: list[str], workload: list[str]) -> None:
        command = [*prefix, "sh", "-c", 'echo $$; exec "$@"', "sh", *workload]
        self.errors = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors, text=True
        )
        self.ask()

    def await_warm(self) -> None:
        self.pid = int(self.answer()[0])
        self.answer()

    def pin(self) -> None:
        for thread in Path(f"/proc/{self.pid}/task").iterdir():
            if int(thread.name) == self.pid or (thread / "comm").read_text().startswith("pt_autograd"):
                os.sched_setaffinity(int(thread.name), {max(os.sched_getaffinity(0))})

    def ask(self) -> None:
        print(file=self.process.stdin, flush=True)

    def answer(self) -> list[float]:
        assert self.process.stdout
        for line in self.process.stdout:
            if line[0].isdigit():
                return [float(word) for word in line.split()]
        raise RuntimeError(f"{self.process.args!r} ended: {Path(self.errors.name).read_text()}")

    def measure(self) -> list[float]:
        self.ask()
        return self.answer()

    def work(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            self.measure()

    def end(self) -> None:
        """Abruptly, as a peer's report would take longer than the rounds."""
        os.kill(self.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()


def watched(zonetop: str, scratch: str, name: str, *flags: str) -> dict[str, list[str]]:
    return {name: [zonetop, "run", "--log", f"{scratch}/{name}", "--format=jsonl", "-d0.1", *flags, "--"]}


def own_ways(zonetop: str, scratch: str) -> dict[str, list[str]]:
    """What goes before the workload's command."""
    alone: dict[str, list[str]] = {"bare": [], "bare again": [], "unwatched": [zonetop, "exec", "--"]}
    return (
        alone
        | watched(zonetop, scratch, "default")
        | watched(zonetop, scratch, "light", "--set=gpu=light")
        | watched(zonetop, scratch, "full", "--set=gpu=full")
    )


def shown(runner: Runner, log: Path) -> float:
    """The overhead that zonetop itself gives while the workload runs without a break."""
    runner.work(2)  # the model judges a workload by whole seconds
    before = len(log.read_text().splitlines())
    runner.work(0.7)
    lines = map(json.loads, log.read_text().splitlines()[before:-1])
    return float(median(line["overhead"] for line in lines if line["type"] == "status"))


def take_turns(commands: Commands, scratch: str, claims: Round) -> list[Round]:
    runners = {name: Runner(*command) for name, command in commands.items()}
    for runner in runners.values():
        runner.await_warm()
        runner.pin()
    rounds = [
        {name: runners[name].measure()[0] for name in random.sample(list(runners), len(runners))} for _ in range(ROUNDS)
    ]
    for name, runner in runners.items():
        print(f"# {name}:", *(f"{row[name]:.0f}" for row in rounds), file=sys.stderr)
        if Path(scratch, name).exists() and name not in claims:
            claims[name] = shown(runner, Path(scratch, name))
    for runner in runners.values():
        runner.end()
    return rounds


def interval(starts: list[list[Round]], figure: Callable[[list[Round]], float], form: str) -> str:
    def resample() -> float:
        return figure([row for start in random.choices(starts, k=STARTS) for row in random.choices(start, k=ROUNDS)])

    draws = sorted(resample() for _ in range(1000))
    return f"{figure(sum(starts, [])):{form}} ({draws[25]:{form}} to {draws[974]:{form}})"


def base(row: Round) -> float:
    return (row["bare"] + row["bare again"]) / 2


def added(rows: list[Round], name: str) -> float:
    return median(row[name] - base(row) for row in rows)


def compare(title: str, commands: Commands, scratch: str, unit: str = "us") -> list[list[Round]]:
    scale = {"us": 1000, "ns": 1}[unit]
    claims: Round = {}
    starts = [take_turns(commands, scratch, claims) for _ in range(STARTS)]
    print(f"{title}: bare {interval(starts, lambda rows: median(map(base, rows)) / scale, '.2f')} {unit}")
    for name in list(commands)[1:]:
        cost = interval(starts, lambda rows: added(rows, name) / scale, ".3f")
        share = interval(starts, lambda rows: median(row[name] / base(row) - 1 for row in rows), ".1%")
        claim = f"; zonetop shows {claims[name]:.1%} of the traced time" if name in claims else ""
        print(f"  {name:15} adds {cost} {unit}, {share}{claim}", flush=True)
    return starts
