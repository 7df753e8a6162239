"""What CUDA tracing costs, beside bare CUPTI, Nsight Systems and torch.profiler.

Usage: gpu.py ZONETOP PROGRAMS [launch] [launch-peers] [step] [step-peers] [gpu-bound] [memory]
"""

import glob
import shutil
import sys
import tempfile
from pathlib import Path

from turns import Runner, added, compare, interval, own_ways

NSYS = shutil.which("nsys") or next(iter(glob.glob("/opt/nvidia/nsight-*/*/host/target-linux-x64/nsys")), None)

# The peers are apart, as they are slow to start and far from our figures.
PARTS = {
    "launch": ("launch", ["unwatched", "default", "light", "full", "CUPTI"]),
    "launch-peers": ("launch", ["full", "Nsight Systems"]),
    "step": ("launch-bound", ["default", "light", "full", "CUPTI"]),
    "step-peers": ("launch-bound", ["full", "Nsight Systems", "torch.profiler"]),
    "gpu-bound": ("gpu-bound", ["default", "full"]),
}


def ways(zonetop: str, programs: Path, scratch: str) -> dict[str, list[str]]:
    nsys = [NSYS, "profile", "-t", "cuda,nvtx", "-s", "none", "-f", "true", "-o", f"{scratch}/nsys"] if NSYS else []
    cupti = ["env", f"CUDA_INJECTION64_PATH={programs / 'bare_cupti.so'}"]
    return own_ways(zonetop, scratch) | {"CUPTI": cupti} | ({"Nsight Systems": nsys} if nsys else {})


def memory(prefixes: dict[str, list[str]], workloads: str) -> None:
    runners = {name: Runner(prefixes[name], [workloads, "launches", "1000000"]) for name in ("light", "full")}
    for runner in runners.values():
        runner.await_warm()
    sizes: dict[str, list[str]] = {name: [] for name in runners}
    for _ in range(10):
        for runner in runners.values():
            runner.ask()
        for name, runner in runners.items():
            sizes[name].append(f"{runner.answer()[1] / 1024:.1f}")
    for name, runner in runners.items():
        print(f"{name}: MiB in use after each million kernels:", *sizes[name], flush=True)
        runner.end()


def main() -> None:
    zonetop, programs, *only = sys.argv[1:]
    workloads = f"{programs}/workloads"
    step = [sys.executable, str(Path(__file__).with_name("torch_step.py"))]
    with tempfile.TemporaryDirectory() as scratch:
        prefixes = ways(zonetop, Path(programs).resolve(), scratch)
        for part in only or [*PARTS, "memory"]:
            if part == "memory":
                memory(prefixes, workloads)
                continue
            workload, names = PARTS[part]
            work = [workloads, "launches", "10000"] if workload == "launch" else [*step, workload]
            commands = {name: (prefixes[name], work) for name in ["bare", "bare again", *names] if name in prefixes}
            if "torch.profiler" in names:
                commands["torch.profiler"] = ([], [*work, "profiled"])
            starts = compare(part, commands, scratch)
            for peer in [name for name in ("CUPTI", "Nsight Systems", "torch.profiler") if name in commands]:
                ratio = interval(starts, lambda rows: added(rows, "full") / added(rows, peer), ".2f")
                print(f"  full adds {ratio} times what {peer} does", flush=True)


if __name__ == "__main__":
    main()
