"""What CUDA tracing costs, beside bare CUPTI, Nsight Systems and torch.profiler.

Each way of running a workload is a process that stays alive, and they take turns in shuffled order,
so that each round compares them within a few seconds. They are started afresh several times, as one
process can differ from the next. Intervals are 95% for the median, by resampling starts and rounds.

Usage: gpu.py ZONETOP PROGRAMS [launch] [launch-bound] [gpu-bound] [memory]
"""

import glob
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Callable

Round = dict[str, float]

NSYS = shutil.which("nsys") or next(iter(glob.glob("/opt/nvidia/nsight-*/*/host/target-linux-x64/nsys")), None)
STARTS = int(os.environ.get("STARTS", "4"))
ROUNDS = int(os.environ.get("ROUNDS", "5"))


class Runner:
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )

    def ask(self) -> None:
        print(file=self.process.stdin, flush=True)

    def answer(self) -> list[float]:
        assert self.process.stdout
        for line in self.process.stdout:
            if line[0].isdigit():
                return [float(word) for word in line.split()]
        raise RuntimeError(f"{self.process.args!r} ended")

    def measure(self) -> list[float]:
        self.ask()
        return self.answer()


def ways(zonetop: str, programs: Path, scratch: str) -> dict[str, list[str]]:
    """What goes before the workload's command."""

    def watched(name: str, *flags: str) -> list[str]:
        return [zonetop, "run", "--log", f"{scratch}/{name}", "--format=jsonl", "-d0.1", *flags, "--"]

    nsys = [NSYS, "profile", "-t", "cuda,nvtx", "-s", "none", "-f", "true", "-o", f"{scratch}/nsys"] if NSYS else []
    known: dict[str, list[str]] = {
        "bare": [],
        "bare again": [],
        "unwatched": [zonetop, "exec", "--"],
        "default": watched("default"),
        "light": watched("light", "--set=gpu=light"),
        "full": watched("full", "--set=gpu=full"),
        "CUPTI": ["env", f"CUDA_INJECTION64_PATH={programs / 'bare_cupti.so'}"],
    }
    return known | ({"Nsight Systems": nsys} if nsys else {})


def shown(runner: Runner, log: Path) -> float:
    """The overhead that zonetop itself gives while the workload runs without a break."""
    runner.measure()
    before = len(log.read_text().splitlines())
    for _ in range(3):
        runner.measure()
    lines = map(json.loads, log.read_text().splitlines()[before:-1])
    return float(median(line["overhead"] for line in lines if line["type"] == "status"))


def take_turns(commands: dict[str, list[str]], scratch: str, claims: Round) -> list[Round]:
    runners = {name: Runner(command) for name, command in commands.items()}
    for runner in runners.values():
        runner.ask()
    for runner in runners.values():
        runner.answer()
    rounds = [
        {name: runners[name].measure()[0] for name in random.sample(list(runners), len(runners))} for _ in range(ROUNDS)
    ]
    for name, runner in runners.items():
        print(f"# {name}:", *(f"{row[name]:.0f}" for row in rounds), file=sys.stderr)
        if Path(scratch, name).exists() and name not in claims:
            claims[name] = shown(runner, Path(scratch, name))
        assert runner.process.stdin
        runner.process.stdin.close()
    if "Nsight Systems" in runners:
        runners["Nsight Systems"].process.kill()  # its report would take longer than the rounds
    for runner in runners.values():
        runner.process.wait()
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


def compare(title: str, commands: dict[str, list[str]], scratch: str) -> None:
    claims: Round = {}
    starts = [take_turns(commands, scratch, claims) for _ in range(STARTS)]
    print(f"{title}: bare {interval(starts, lambda rows: median(map(base, rows)) / 1000, '.2f')} us")
    for name in list(commands)[1:]:
        micros = interval(starts, lambda rows: added(rows, name) / 1000, ".3f")
        share = interval(starts, lambda rows: median(row[name] / base(row) - 1 for row in rows), ".1%")
        claim = f"; zonetop shows {claims[name]:.1%} of the traced time" if name in claims else ""
        print(f"  {name:15} adds {micros} us, {share}{claim}")
    for peer in [name for name in ("CUPTI", "Nsight Systems", "torch.profiler") if name in commands]:
        ratio = interval(starts, lambda rows: added(rows, "full") / added(rows, peer), ".2f")
        print(f"  full adds {ratio} times what {peer} does", flush=True)


def memory(prefixes: dict[str, list[str]], workloads: str) -> None:
    runners = {name: Runner([*prefixes[name], workloads, "launches", "1000000"]) for name in ("light", "full")}
    sizes: dict[str, list[str]] = {name: [] for name in runners}
    for _ in range(10):
        for runner in runners.values():
            runner.ask()
        for name, runner in runners.items():
            sizes[name].append(f"{runner.answer()[1] / 1024:.1f}")
    for name, runner in runners.items():
        print(f"{name}: MiB in use after each million kernels:", *sizes[name], flush=True)
        runner.process.communicate()


def main() -> None:
    zonetop, programs, *only = sys.argv[1:]
    workloads = f"{programs}/workloads"
    step = [sys.executable, str(Path(__file__).with_name("torch_step.py"))]
    with tempfile.TemporaryDirectory() as scratch:
        prefixes = ways(zonetop, Path(programs).resolve(), scratch)
        for part in only or ["launch", "launch-bound", "gpu-bound", "memory"]:
            if part == "memory":
                memory(prefixes, workloads)
                continue
            work = [workloads, "launches", "40000"] if part == "launch" else [*step, part]
            names = ["bare", "bare again", "default", "full"] if part == "gpu-bound" else list(prefixes)
            commands = {name: [*prefixes[name], *work] for name in names}
            compare(
                part, commands | ({"torch.profiler": [*work, "profiled"]} if part == "launch-bound" else {}), scratch
            )


if __name__ == "__main__":
    main()
