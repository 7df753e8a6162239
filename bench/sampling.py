"""What stack sampling costs, beside perf, and how well it finds a known split.

Usage: sampling.py ZONETOP WORKLOAD [GROUP...]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile

from turns import compare, watched

RATES = (100, 1000)
BY_TIMERS = ["env", "ZONETOP_TIMERS=1"]

# The same watch on the clock as in sampled.c, under 20 Python frames.
PYTHON = """
import sys
from time import monotonic_ns as now
def watch(depth):
    if depth:
        return watch(depth - 1)
    running = interrupted = 0
    before = now()
    while running < 100_000_000:
        after = now()
        gap, before = after - before, after
        if gap < 1000:
            running += gap
        elif gap < 200_000:
            interrupted += gap
    return running + interrupted
for line in sys.stdin:
    print(watch(20), flush=True)
"""


def cost(title: str, zonetop: str, workload: list[str], scratch: str) -> None:
    ways: dict[str, list[str]] = {"bare": [], "bare again": []}
    for rate in RATES:
        setting = f"--set=sample_hz={rate}"
        ways |= watched(zonetop, scratch, f"{rate} Hz", setting)
        timers = watched(zonetop, scratch, f"timers {rate} Hz", setting)
        ways |= {name: BY_TIMERS + command for name, command in timers.items()}
        if shutil.which("perf"):
            output = f"{scratch}/perf-{rate}.data"
            ways[f"perf {rate} Hz"] = ["perf", "record", "-q", f"-F{rate}", "--call-graph=dwarf", "-o", output, "--"]
    compare(title, {name: (prefix, workload) for name, prefix in ways.items()}, scratch)


def split(zonetop: str, workload: str, scratch: str, measure: str) -> None:
    print(f"75/25 split by {measure}, in which 75% is:")
    capture = f"{scratch}/split.zt"
    for name, rate, seconds in ("", 100, 30), ("", 1000, 10), ("timers ", 1000, 15):
        prefix = BY_TIMERS if name else []
        record = [zonetop, "record", "-f", "-o", capture, f"--set=sample_hz={rate}", "--"]
        subprocess.run([*prefix, *record, workload, measure, str(seconds)], check=True)
        rows = json.loads(subprocess.check_output([zonetop, "report", "--format=json", capture]))["samples"]
        found = {row["function"]: row for row in rows}
        print(f"  {name}{rate} Hz: {found['three_quarters']['total_share']:.1%} of {found['main']['total']} samples")


def main() -> None:
    zonetop, workload, *only = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory(dir="/dev/shm") as runtime:
        os.environ["ZONETOP_DIR"] = runtime
        for group, title, command in [
            ("interruptions", "Interruptions of C", [workload]),
            ("sort", "Sorting in C", [workload, "sort"]),
            ("frames", "Interruptions of Python", [sys.executable, "-c", PYTHON]),
        ]:
            if not only or group in only:
                cost(title, zonetop, command, scratch)
        if not only or "split" in only:
            split(zonetop, workload, scratch, "work")
            split(zonetop, workload, scratch, "clock")


if __name__ == "__main__":
    main()
