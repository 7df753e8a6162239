"""What CUDA tracing costs, beside the overhead that zonetop itself shows.

Usage: gpu.py ZONETOP WORKLOADS
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

ROUNDS = 9


def output(command: list[str]) -> float:
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)


def traced(zonetop: str, command: list[str]) -> tuple[float, float]:
    """The program's own figure, and the overhead shown while the GPU was at work."""
    with tempfile.NamedTemporaryFile("r") as log:
        figure = output([zonetop, "run", "--log", log.name, "--format", "jsonl", "-d", "0.25", "--", *command])
        lines = [json.loads(line) for line in log]
    busy = [line for line in lines if line["type"] == "status" and line["events"] > 5000]
    return figure, median(line["overhead"] for line in busy)


def compare(title: str, zonetop: str, command: list[str]) -> None:
    rounds = [(output(command), *traced(zonetop, command)) for _ in range(ROUNDS)]
    bare, full, shown = (median(column) for column in zip(*rounds))
    shares = sorted(1 - before / after for before, after, _ in rounds)
    print(
        f"{title}: bare {bare / 1000:.2f} us, gpu=full {full / 1000:.2f} us; tracing is "
        f"{1 - bare / full:.1%} of that ({shares[0]:.1%} to {shares[-1]:.1%}); shown {shown:.1%}",
        flush=True,
    )


def main() -> None:
    zonetop, workloads = sys.argv[1:]
    compare("launch", zonetop, [workloads, "launches", "300000"])
    compare("PyTorch step", zonetop, [sys.executable, str(Path(__file__).with_name("torch_step.py"))])


if __name__ == "__main__":
    main()
