"""How often `zonetop diff --fail-over` fails on runs of one program, and on a planted slowdown.

Usage: regressions.py ZONETOP WORKLOAD
"""

import itertools
import os
import subprocess
import sys
import tempfile

RUNS = 12
PLANTED = 5


def main() -> None:
    zonetop, workload = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory(dir="/dev/shm") as runtime:
        os.environ["ZONETOP_DIR"] = runtime
        files = {extra: [f"{scratch}/{extra}-{run}.zt" for run in range(RUNS)] for extra in (0, PLANTED)}
        for run, extra in itertools.product(range(RUNS), files):
            subprocess.run([zonetop, "record", "-o", files[extra][run], "--", workload, str(extra)], check=True)
        trials: dict[str, list[tuple[str, ...]]] = {
            "false alarms": list(itertools.permutations(files[0], 2)),
            f"a planted {PLANTED}% caught": list(itertools.product(files[0], files[PLANTED])),
        }
        for limit in 2, 3, 5, 10:
            diff = [zonetop, "diff", f"--fail-over={limit}"]
            for title, pairs in trials.items():
                failed = sum(subprocess.run([*diff, *pair], capture_output=True).returncode for pair in pairs)
                print(f"--fail-over {limit}, {title}: {failed} of {len(pairs)}")


if __name__ == "__main__":
    main()
