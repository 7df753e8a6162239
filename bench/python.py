"""What each call of the Python module adds to a program. See docs/performance.md.

Usage: python.py BUILD [INTERPRETER...]
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from cpu import alternate, show
from harness import Harness, figures

CALLS = 20_000
TURNS = 9
ZONE_TARGET = 200

# Each is a statement, the same without zonetop, and the target.
CASES = {
    "with zone": ("with zone('block'): pass", "pass", ZONE_TARGET),
    "with zone, alone in a function": ("holder()", "plain()", ZONE_TARGET),
    "decorator": ("decorated()", "plain()", ZONE_TARGET),
    "with span": ("with span('request'): pass", "pass", None),
    "frame": ("frame()", "pass", None),
    "plot": ("plot('level', 1.5)", "pass", None),
}

# Turns are short, and timed by the thread's own clock, so that other load counts for little.
WORKLOAD = f"""
import statistics, time, timeit
from zonetop import frame, plot, span, zone

def plain(): pass
def holder():
    with zone("holder"): pass
decorated = zone(plain)

def cost(statement):
    return timeit.timeit(statement, timer=time.thread_time_ns, number={CALLS}, globals=globals()) / {CALLS}

for statement, bare, _ in {list(CASES.values())}:
    print(statistics.median(cost(statement) - cost(bare) for _ in range({TURNS})))
"""


def recorded(harness: Harness, python: str, zones: str) -> list[float]:
    record = [harness.zonetop, "record", "-f", "-o", harness.capture, "--set", f"zones={zones}", "--"]
    result = figures([*record, python, "-c", WORKLOAD])
    report = json.loads(subprocess.check_output([harness.zonetop, "report", "--format", "json", harness.capture]))
    assert report["complete"] and report["lost"] == 0
    counts = [row["count"] for kind in ("zones", "frames", "plots") for row in report[kind]]
    assert counts == [CALLS * TURNS] * len(CASES), counts
    return result


def measure(harness: Harness, python: str) -> None:
    print(subprocess.check_output([python, "--version"], text=True), end="", flush=True)
    runs = {
        "unwatched": lambda: figures([python, "-c", WORKLOAD]),
        "zones=auto": lambda: recorded(harness, python, "auto"),
        "zones=all": lambda: recorded(harness, python, "all"),
    }
    for state, costs in alternate(runs, 5).items():
        for (name, (_, _, target)), cost in zip(CASES.items(), costs):
            show(f"{name}, {state}", cost, "ns", target)


def main() -> None:
    build, *interpreters = sys.argv[1:]
    harness = Harness(Path(build).resolve(), None)
    os.environ["PYTHONPATH"] = str(harness.build / "lib/zonetop/python")
    for python in interpreters or [sys.executable]:
        measure(harness, python)


if __name__ == "__main__":
    main()
