"""For the tests that need an NVIDIA GPU. They use only the standard library, so that they run from the
tarball on an offline server: `make check-gpu`, in the source tree or in the unpacked tarball."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = Path(os.environ.get("ZONETOP_ROOT", HERE.parent.parent / "build"))
ZONETOP = ROOT / "bin/zonetop"
PROGRAMS = HERE if (HERE / "workloads").exists() else ROOT / "tests/gpu"
WORKLOADS = PROGRAMS / "workloads"
TRAIN = [sys.executable, HERE.parent.parent / "examples/train.py"]
FRAMEWORKS = [sys.executable, HERE / "frameworks.py"]
SPIN = "void demo::spin<1>(long)"
SPIN2 = "void demo::spin<2>(long)"


def needs(module):
    return unittest.skipUnless(importlib.util.find_spec(module), f"{module} is not installed")


def zonetop(*arguments, status=0, **options):
    done = subprocess.run([ZONETOP, *map(str, arguments)], capture_output=True, text=True, timeout=90, **options)
    assert done.returncode == status, (done.returncode, done.stderr)
    return done


def records(*arguments, **options):
    return [json.loads(line) for line in zonetop(*arguments, **options).stdout.splitlines()]


def of_type(kind, lines):
    return [line for line in lines if line["type"] == kind]


def counts(zones):
    return {zone["name"]: zone["count"] for zone in zones if zone["kind"] == "gpu"}


def by_name(rows):
    return {row["name"]: row for row in rows}


class GpuTest(unittest.TestCase):
    maxDiff = None
    program = WORKLOADS

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        os.environ.update(ZONETOP_DIR=str(self.folder / "run"), XDG_STATE_HOME=str(self.folder / "state"))
        self.assertTrue(self.program.exists(), f"{self.program} was not built, for want of nvcc or glslangValidator")

    def record(self, *command, settings=(), **options):
        """The report, with the program's "stdout", and its "stderr" among zonetop's notices."""
        flags = [f"--set={setting}" for setting in settings]
        done = zonetop("record", "-f", "-o", self.folder / "a.zt", *flags, "--", *command, **options)
        return self.report() | {"stdout": done.stdout, "stderr": done.stderr}

    def report(self):
        return json.loads(zonetop("report", "--format", "json", self.folder / "a.zt").stdout)

    def start(self, *command):
        program = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
        self.addCleanup(program.communicate)
        self.addCleanup(program.kill)
        return program


def in_both_modes(test):
    """Runs test(self, mode, settings) under full and light tracing."""

    def both(self):
        for mode in "full", "light":
            with self.subTest(mode):
                test(self, mode, [f"gpu={mode}"])

    return both
