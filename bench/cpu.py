"""The client's and the viewer's costs, each beside its target. See docs/performance.md.

Usage: cpu.py BUILD TRACY_PREFIX [BENCHMARK...]
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any, Callable, Optional

from harness import Harness, Relay, figures

ROUNDS = 7
INTERFACES = ["c", "c++", "c-library", "c++-library"]


def show(title: str, value: float, unit: str, limit: Optional[float] = None, note: str = "") -> None:
    verdict = "" if limit is None else f"{'ok' if value <= limit else 'MISSED':6} target {limit:.2f}"
    print(f"{title:44} {value:8.2f} {unit:5} {verdict:21} {note}".rstrip(), flush=True)


def alternate(runs: dict[str, Callable[[], list[float]]], rounds: int = ROUNDS) -> dict[str, list[float]]:
    """Takes turns, and gives each run's median figures."""
    results = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    return {name: [median(column) for column in zip(*(result[name] for result in results))] for name in runs}


def checked(outcome: tuple[list[float], int], expected: Optional[int] = None) -> list[float]:
    result, counted = outcome
    assert counted == (expected or result[-1]), f"recorded {counted}"
    return result


def across(run: Callable[[str], list[float]]) -> dict[str, Callable[[], list[float]]]:
    def bind(name: str) -> Callable[[], list[float]]:
        return lambda: run(name)

    return {name: bind(name) for name in INTERFACES}


def warm(harness: Harness) -> None:
    runs = across(lambda name: checked(harness.recorded("all", name, "loop", 400_000)))
    if harness.tracy:
        runs["Tracy"] = lambda: checked(harness.under_tracy("loop", 400_000))
    for name, (zone, floor, _) in alternate(runs).items():
        limit = None if name == "Tracy" else 1.1 * floor
        show(f"warm zone, {name}", zone, "ns", limit, f"{zone / floor:.2f}x the floor of {floor:.1f}")


def first(harness: Harness) -> None:
    count = 100_000
    runs = across(lambda name: checked(harness.recorded("all", name, "first", count), count))
    if harness.tracy:
        runs["Tracy"] = lambda: checked(harness.under_tracy("first", count), count)
    results = alternate(runs, 15)
    for name, (zone,) in results.items():
        limit = results["Tracy"][0] / 2 if "Tracy" in results and name != "Tracy" else None
        show(f"a thread's first 100k zones, {name}", zone, "ns", limit)


def hot(harness: Harness) -> None:
    runs = across(lambda name: checked(harness.recorded("auto", name, "loop", 5_000_000)))
    for name, (zone, floor, _) in alternate(runs).items():
        show(f"hot zone under zones=auto, {name}", zone, "ns", min(2.25, floor / 8))


def against_tracy(harness: Harness, title: str, kind: str, ratios: list[float], count: Callable[[Any], int]) -> None:
    """`ratios` are the targets for one thread and for two. `count` finds the operations in a report."""
    for threads, ratio in enumerate(ratios, 1):
        arguments = [kind, threads, 20_000]

        def ours(name: str) -> list[float]:
            result, report = harness.reported("zones=all", name, *arguments)
            return checked((result, count(report)))

        runs = {"our macros": lambda: ours("events"), "Tracy's macros": lambda: ours("events-compat")}
        if harness.tracy:
            # Tracy drops nothing, and its recorder counts only zones: each thread's work lies in one.
            runs["Tracy"] = lambda: checked(harness.under_tracy(*arguments, name="events-tracy"), threads)
        results = alternate(runs)
        for name, (cost, _) in results.items():
            row = f"{title}, {threads} thread{'s' * (threads > 1)}, {name}"
            if harness.tracy and name != "Tracy":
                show(row, cost, "ns", ratio * results["Tracy"][0], f"{cost / results['Tracy'][0]:.2f}x Tracy's")
            else:
                show(row, cost, "ns")


def allocations(harness: Harness) -> None:
    def count(report: Any) -> int:
        (pool,) = report["pools"]
        return int(pool["count"] - pool["live_count"])

    against_tracy(harness, "alloc + free", "allocate", [0.75, 0.25], count)


def locks(harness: Harness) -> None:
    against_tracy(harness, "lock + unlock", "lock", [0.5, 0.15], lambda report: int(report["locks"][0]["count"]))


def plots(harness: Harness) -> None:
    against_tracy(harness, "plot", "plot", [1.1], lambda report: int(report["plots"][0]["count"]))


def messages(harness: Harness) -> None:
    def count(report: Any) -> int:
        return len(report["messages"]) + int(report["messages_omitted"])

    against_tracy(harness, "literal message", "message", [1.1], count)
    against_tracy(harness, "other message", "text", [1.1], count)


def nvtx(harness: Harness) -> None:
    program = harness.program("nvtx")
    if not program.exists():
        print("NVTX was not measured: its header is missing.")
        return
    runs = {
        "with no tool": lambda: figures([program, 2_000_000]),
        "unwatched": lambda: figures([harness.zonetop, "exec", program, 2_000_000]),
        "under zones=auto": lambda: checked(harness.recorded("auto", "nvtx", 2_000_000)),
        "under zones=all": lambda: checked(harness.recorded("all", "nvtx", 2_000_000)),
    }
    for name, (time_taken, _) in alternate(runs).items():
        show(f"NVTX push and pop, {name}", time_taken, "ns")


def unwatched(harness: Harness) -> None:
    runs = across(lambda name: figures([harness.program(name), "loop", 5_000_000]))
    if harness.tracy:
        runs["Tracy on demand"] = lambda: figures([harness.program("tracy-on-demand"), "loop", 5_000_000])
    results = alternate(runs)
    for name, (zone, _, _) in results.items():
        limit = results.get("Tracy on demand", [1.0])[0] if name in INTERFACES else None
        show(f"unwatched zone, {name}", zone, "ns", limit)
    with subprocess.Popen([str(harness.program("c")), "loop", "2000000000"], stdout=subprocess.DEVNULL) as program:
        sizes = []
        for _ in range(2):
            time.sleep(2)
            sizes.append(status_field(program.pid, "RssAnon") + status_field(program.pid, "RssShmem"))
        program.kill()
    show("unwatched, memory growth over 2 s", sizes[1] - sizes[0], "MiB", 0)


def status_field(pid: int, name: str) -> float:
    """In MiB."""
    match = re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert match
    return int(match[1]) / 1024


def wire(harness: Harness) -> None:
    (count,) = checked(harness.recorded("all", "c++", "mixed", 3_000_000))
    ours = harness.wire_bytes() / count
    limit = 3.0
    if harness.tracy:
        relay = Relay(int(os.environ["TRACY_PORT"]))
        (theirs,) = checked(harness.under_tracy("mixed", 3_000_000, port=relay.port))
        limit = relay.sent / theirs / 2
        show("wire bytes a zone, mixed, Tracy", 2 * limit, "B")
    show("wire bytes a zone, mixed", ours, "B", limit, f"{harness.capture.stat().st_size / count:.2f} in the file")


def startup(harness: Harness) -> None:
    def timed(*command: Any) -> Callable[[], list[float]]:
        def run() -> list[float]:
            start = time.perf_counter()
            os.waitpid(os.posix_spawn(command[0], command, os.environ), 0)
            return [(time.perf_counter() - start) * 1000]

        return run

    runs = {name: timed(harness.program(name)) for name in ["bare", "c"]}
    results = alternate(runs, 301)
    show("added to start and exit", results["c"][0] - results["bare"][0], "ms", 2)
    others = {"under exec": timed(harness.zonetop, "exec", harness.program("c"))}
    others["under record"] = timed(harness.zonetop, "record", "-f", "-o", harness.capture, "--", harness.program("c"))
    if harness.tracy:
        others["Tracy on demand"] = timed(harness.program("tracy-on-demand"))
    for name, (total,) in alternate(others, 11).items():
        show(f"added to start and exit, {name}", total - results["bare"][0], "ms")


def latency(harness: Harness) -> None:
    count = 40
    delays: dict[str, float] = {}
    with harness.on_screen("--", harness.program("c"), "beacon", count) as tmux:
        subprocess.run([*tmux, "send-keys", "0"], check=True)
        while len(delays) < count:
            screen = subprocess.check_output([*tmux, "capture-pane", "-p"], text=True)
            for stamp in re.findall(r"beacon (\d+)\.", screen):
                delays.setdefault(stamp, (time.monotonic_ns() - int(stamp)) / 1e6)
    show("event to screen, worst of 40", max(delays.values()), "ms", 200, f"median {median(delays.values()):.0f}")


def control(harness: Harness) -> None:
    delays = []
    for _ in range(20):
        record = [harness.zonetop, "record", "-f", "-o", harness.capture, "--", harness.program("c"), "switch", 20_000]
        with subprocess.Popen(list(map(str, record)), stdout=subprocess.PIPE) as program:
            assert program.stdout and program.stdout.readline()
            start = time.monotonic_ns()
            subprocess.run([str(harness.zonetop), "set", "c", "zones=1024"], check=True, stdout=subprocess.DEVNULL)
            delays.append((int(program.stdout.readline()) - start) / 1e6)
    show("zonetop set to its effect, worst of 20", max(delays), "ms", 200, f"median {median(delays):.0f}")


def memory(harness: Harness) -> None:
    workload = ["--set", "zones=all", "--set", "overflow=wait", "--", harness.program("c"), "flood", 300_000_000]
    with harness.on_screen(*workload) as tmux:
        pid = int(subprocess.check_output([*tmux, "display", "-p", "#{pane_pid}"]))
        while b"ENDED" not in subprocess.check_output([*tmux, "capture-pane", "-p"]):
            time.sleep(1)
        show("viewer's peak memory after 300M zones", status_field(pid, "VmHWM"), "MiB", 256)


def main() -> None:
    build, tracy, *chosen = sys.argv[1:]
    harness = Harness(Path(build).resolve(), Path(tracy) if tracy else None)
    events = [allocations, locks, plots, messages]
    for benchmark in [warm, first, hot, *events, nvtx, unwatched, wire, startup, latency, control, memory]:
        if not chosen or benchmark.__name__ in chosen:
            benchmark(harness)
    if not tracy:
        print("Tracy was not measured: TRACY_PREFIX is not set.")


if __name__ == "__main__":
    main()
