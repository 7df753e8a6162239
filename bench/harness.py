"""Runs the benchmark's workloads under zonetop and under Tracy, and checks what each recorded."""

import json
import os
import re
import socket
import struct
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Optional

CHUNK_BATCH = 1
ENVELOPE_AND_FRAME = 32 + 9


def figures(command: list[Any], **environment: str) -> list[float]:
    done = subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    )
    return [float(word) for word in done.stdout.split()]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Relay:
    """Stands between tracy-capture and the program, on loopback, to count the bytes."""

    def __init__(self, program_port: int) -> None:
        self.server = socket.create_server(("127.0.0.1", 0))
        self.port = self.server.getsockname()[1]
        self.sent = 0
        threading.Thread(target=self.serve, args=(program_port,), daemon=True).start()

    def serve(self, program_port: int) -> None:
        viewer, _ = self.server.accept()
        time.sleep(1)
        program = socket.create_connection(("127.0.0.1", program_port))
        threading.Thread(target=self.copy, args=(viewer, program, 0), daemon=True).start()
        self.copy(program, viewer, 1)

    def copy(self, source: socket.socket, sink: socket.socket, weight: int) -> None:
        try:
            while data := source.recv(1 << 20):
                self.sent += weight * len(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass


class Harness:
    def __init__(self, build: Path, tracy: Optional[Path]) -> None:
        self.build = build
        self.tracy = tracy
        self.zonetop = build / "bin/zonetop"
        self.scratch = tempfile.TemporaryDirectory()
        self.runtime = tempfile.TemporaryDirectory(dir="/dev/shm")
        self.capture = Path(self.scratch.name) / "bench.zt"
        os.environ["ZONETOP_DIR"] = self.runtime.name
        os.environ.update(TRACY_ONLY_LOCALHOST="1", TRACY_PORT=str(free_port()))

    def program(self, name: str) -> Path:
        return self.build / "bench" / name

    def reported(self, setting: str, name: str, *arguments: Any) -> tuple[list[float], Any]:
        """The workload's figures under `zonetop record`, with no stack samples, and the capture's report."""
        record = [self.zonetop, "record", "-f", "-o", self.capture, "--set", setting, "--set", "sample_hz=0", "--"]
        result = figures([*record, self.program(name), *arguments])
        report = json.loads(subprocess.check_output([self.zonetop, "report", "--format", "json", self.capture]))
        assert report["complete"] and report["lost"] == 0
        return result, report

    def recorded(self, zones: str, name: str, *arguments: Any) -> tuple[list[float], int]:
        """The workload's figures, and how many zones were counted."""
        result, report = self.reported(f"zones={zones}", name, *arguments)
        assert zones != "all" or not any(zone["estimated"] for zone in report["zones"])
        return result, sum(zone["count"] for zone in report["zones"])

    def wire_bytes(self) -> int:
        """Of the last capture's batches, as if each had a message to itself."""
        data = self.capture.read_bytes()
        (offset,) = struct.unpack_from("<I", data, 12)
        total = 0
        while offset < len(data):
            kind, size = struct.unpack_from("<II", data, offset + 4)
            total += size + ENVELOPE_AND_FRAME if kind == CHUNK_BATCH else 0
            offset += 16 + size
        return total

    def under_tracy(self, *arguments: Any, name: str = "tracy", port: Optional[int] = None) -> tuple[list[float], int]:
        assert self.tracy
        output = Path(self.scratch.name) / "bench.tracy"
        command = ["-f", "-o", str(output), "-a", "127.0.0.1", "-p", str(port or os.environ["TRACY_PORT"])]
        with subprocess.Popen(
            [str(self.tracy / "bin/tracy-capture"), *command], stdout=subprocess.PIPE, text=True
        ) as capture:
            result = figures([self.program(name), *arguments], BENCH_AWAIT_TRACY="1", TRACY_NO_EXIT="1")
            match = re.search(r"Zones: ([\d,]+)", capture.communicate()[0])
        assert match
        return result, int(match[1].replace(",", ""))

    @contextmanager
    def on_screen(self, *arguments: Any) -> Iterator[list[str]]:
        """The live view of a workload, in tmux. Yields the start of a tmux command."""
        tmux = ["tmux", "-S", f"{self.scratch.name}/tmux-{time.monotonic_ns()}"]
        view = [self.zonetop, "run", "--output", f"{self.scratch.name}/output", *arguments]
        subprocess.run([*tmux, "new-session", "-d", "-x", "120", "-y", "40", *map(str, view)], check=True)
        try:
            yield tmux
        finally:
            subprocess.run([*tmux, "kill-server"], check=True)
