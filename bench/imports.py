"""Speed and peak memory of importing a large trace like PyTorch's. Usage: imports.py ZONETOP [MEGABYTES]"""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
FIRST = 1712195495519689047

# Laid out as torch.profiler writes it.
LAUNCH = """
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::layer_{kind}", "pid": 4037, "tid": 4037,
    "ts": {0}, "dur": {outer}.125,
    "args": {{
      "External id": {id},"Record function id": 0, "Sequence number": {id}, "Fwd thread id": 0, "Ev Idx": {id}
    }}
  }},
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::op_{kind}", "pid": 4037, "tid": 4037,
    "ts": {1}, "dur": 12.5,
    "args": {{
      "External id": {id},"Record function id": 0, "Input type": ["float", "float"],
      "Input Dims": [[64, 1024], [1024, 1024]], "Ev Idx": {id}
    }}
  }},
  {{
    "ph": "X", "cat": "kernel", "name": "{kernel}", "pid": 0, "tid": 7,
    "ts": {3}, "dur": {length}.031,
    "args": {{
      "External id": {id}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {id},
      "registers per thread": 47, "shared memory": 0, "blocks per SM": 8.000000, "warps per SM": 64.000000,
      "grid": [864, 1, 1], "block": [256, 1, 1], "est. achieved occupancy %": 63
    }}
  }},
  {{
    "ph": "f", "id": {id}, "pid": 0, "tid": 7, "ts": {3},
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  }},
  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 4037, "tid": 4037,
    "ts": {2}, "dur": 5.25,
    "args": {{
      "External id": {id}, "cbid": 211, "correlation": {id}
    }}
  }},
  {{
    "ph": "s", "id": {id}, "pid": 4037, "tid": 4037, "ts": {2},
    "cat": "ac2g", "name": "ac2g"
  }},"""
KERNEL = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::Functor{}<float>, at::detail::Array<char*, 3> >"
    "(int, at::native::Functor<float>, at::detail::Array<char*, 3>)"
)


def generate(path: Path, size: int) -> int:
    """Returns the number of kernels."""
    launches = written = 0
    with path.open("w") as file:
        file.write('{"schemaVersion": 1, "traceEvents": [')
        while written < size:
            start = FIRST + launches * 30011
            times = ["%d.%03d" % divmod(start + offset, 1000) for offset in (0, 2000, 4000, 11000)]
            kind = launches % 200
            launches += 1
            written += file.write(
                LAUNCH.format(
                    *times, id=launches, kind=kind, kernel=KERNEL.format(kind), outer=16 + kind % 9, length=kind % 25
                )
            )
        file.write('{"ph": "M", "name": "process_name", "pid": 4037, "args": {"name": "python3"}}]}')
    return launches


def measure(zonetop: str, path: Path, launches: int) -> tuple[float, float, int]:
    """Seconds by the clock and of CPU, and the peak of resident bytes."""
    began = time.monotonic()
    with subprocess.Popen([zonetop, "report", "--format", "json", path], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    elapsed = time.monotonic() - began
    assert sum(row["count"] for row in json.loads(output)["kernels"]) == launches
    return elapsed, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main(zonetop: str, megabytes: str = "500") -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain, packed = Path(folder, "trace.json"), Path(folder, "trace.json.gz")
        launches = generate(plain, int(megabytes) * 10**6)
        with plain.open("rb") as source, gzip.open(packed, "wb", compresslevel=6) as target:
            shutil.copyfileobj(source, target)
        size = plain.stat().st_size / 1e6
        print(f"{size:.0f} MB of JSON, {packed.stat().st_size / 1e6:.0f} MB gzipped, {launches} kernels")
        for path in plain, packed:
            elapsed, cpu, peak = zip(*(measure(zonetop, path, launches) for _ in range(RUNS)))
            print(
                f"{path.name:14} {size / statistics.median(elapsed):4.0f} MB/s by the clock, "
                f"{size / statistics.median(cpu):4.0f} MB/s of CPU time (medians of {RUNS}); "
                f"peak {max(peak) / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
