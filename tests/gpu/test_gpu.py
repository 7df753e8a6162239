"""Tests that need an NVIDIA GPU. They use only the standard library, so that they run from the
tarball on an offline server: `make check-gpu`, in the source tree or in the unpacked tarball."""

import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = Path(os.environ["ZONETOP_ROOT"])
ZONETOP = ROOT / "bin/zonetop"
WORKLOADS = HERE / "workloads" if (HERE / "workloads").exists() else ROOT / "tests/gpu/workloads"
TRAIN = [sys.executable, HERE.parent.parent / "examples/train.py"]
SPIN = "void demo::spin<1>(long)"

needs_torch = unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")


def zonetop(*arguments):
    done = subprocess.run([ZONETOP, *map(str, arguments)], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def records(*arguments):
    return [json.loads(line) for line in zonetop(*arguments).splitlines()]


def counts(zones):
    return {zone["name"]: zone["count"] for zone in zones if zone["kind"] == "gpu"}


class GpuTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        os.environ["ZONETOP_DIR"] = str(self.folder / "run")
        self.assertTrue(WORKLOADS.exists(), "the workloads were not built: nvcc was not found")

    def record(self, *command, options=()):
        zonetop("record", "-f", "-o", self.folder / "a.zt", *options, "--", *command)
        return json.loads(zonetop("report", "--format", "json", self.folder / "a.zt"))

    def test_known_backlog_gives_its_depth(self):
        report = self.record(WORKLOADS, "backlog", 50, 20000)
        self.assertEqual(counts(report["zones"]), {SPIN: 50})
        (queue,) = report["queues"]
        self.assertEqual(queue["depth_max"], 50)
        self.assertAlmostEqual(queue["depth_mean"], 25.5, delta=0.6)
        self.assertGreater(queue["busy"], 0.97)
        kernel = next(zone for zone in report["zones"] if zone["name"] == SPIN)
        self.assertAlmostEqual(kernel["p50_ns"], 20e6, delta=0.2e6)
        self.assertEqual((report["complete"], report["lost"], report["open"]), (True, 0, []))

    def test_depth_is_right_while_the_backlog_drains(self):
        lines = records("run", "--format", "jsonl", "-d", 0.25, "--", WORKLOADS, "backlog", 100, 20000)
        queue = [line for line in lines if line["type"] == "gpu" and line["depth_max"]]
        depths = [line["depth_max"] for line in queue]
        self.assertEqual(depths[0], 100)
        self.assertEqual(depths, sorted(depths, reverse=True))
        self.assertGreaterEqual(len(queue), 7)
        for line in queue[1:-1]:
            self.assertGreater(line["busy"], 0.95)
            self.assertAlmostEqual(line["depth_max"] - line["depth_mean"], 6, delta=3)
            self.assertAlmostEqual(line["count"], 12.5, delta=5)

    def test_a_long_kernel_keeps_its_queue_busy_before_it_is_reported(self):
        lines = records("run", "--format", "jsonl", "-d", 0.25, "--", WORKLOADS, "backlog", 1, 1500000)
        waiting = [line for line in lines if line["type"] == "gpu" and line["estimated"]]
        self.assertGreaterEqual(len(waiting), 4)
        # The kernel ends during the last of them.
        self.assertTrue(all(line["depth_max"] == 1 and line["busy"] > 0.95 for line in waiting[:-1]), waiting)

    def test_streams_copies_and_memsets(self):
        report = self.record(WORKLOADS, "streams")
        expected = {SPIN: 10, SPIN.replace("1", "2"): 10, "memset": 10, "memcpy HtoD": 10, "memcpy DtoH": 1}
        self.assertEqual(counts(report["zones"]), expected)
        self.assertEqual(sorted(queue["count"] for queue in report["queues"]), [1, 10, 30])

    def test_graph_replays_count_every_node(self):
        report = self.record(WORKLOADS, "graph", 100)
        self.assertEqual(counts(report["zones"]), {SPIN: 300})
        self.assertEqual(report["open"], [])
        self.assertEqual(max(queue["depth_max"] for queue in report["queues"]), 3)

    def test_kernels_are_on_the_cpu_clock(self):
        # A kernel placed before its launch or after its wait would overlap its neighbour.
        report = self.record(WORKLOADS, "steady", 1000)
        zones = {zone["name"]: zone for zone in report["zones"]}
        self.assertEqual(zones[SPIN]["count"], zones["round"]["count"])
        (queue,) = report["queues"]
        self.assertEqual(queue["depth_max"], 1)
        self.assertGreater(queue["depth_mean"], queue["busy"])
        self.assertEqual(len(report["processes"]), 1)

    def test_no_launch_is_lost_at_full_rate(self):
        report = self.record(WORKLOADS, "launches", 300000)
        self.assertEqual(counts(report["zones"]), {"demo::empty()": 300001})
        self.assertEqual(report["lost"], 0)
        self.assertGreater(report["processes"][0]["overhead"], 0.02)

    def test_unfinished_work_is_listed(self):
        report = self.record(WORKLOADS, "abandon")
        self.assertEqual([entry["kind"] for entry in report["open"]], ["gpu"])

    def test_off_traces_nothing(self):
        report = self.record(WORKLOADS, "streams", options=["--set", "gpu=off"])
        self.assertEqual((counts(report["zones"]), report["queues"]), ({}, []))

    def test_late_attach_and_live_switching(self):
        program = subprocess.Popen([ZONETOP, "exec", "--", WORKLOADS, "steady", "9000"])
        self.addCleanup(program.wait)
        time.sleep(2)
        for mode, traced in [("full", True), ("off", False), ("full", True)]:
            zonetop("set", program.pid, f"gpu={mode}")
            time.sleep(0.3)  # for work that was already traced to be collected
            lines = records("--format", "jsonl", "-d", 0.5, "-n", 2, program.pid)
            zones = [line for line in lines if line["type"] == "zone"]
            self.assertIn("round", [zone["name"] for zone in zones])
            self.assertEqual(SPIN in counts(zones), traced)
        self.assertEqual(program.wait(), 0)

    @needs_torch
    def test_pytorch_into_a_log(self):
        lines = zonetop("run", "--", *TRAIN, 300).splitlines()
        self.assertTrue(any(" zone " in line and "kind=gpu" in line for line in lines))
        self.assertTrue(any(" gpu " in line and "depth_max=" in line for line in lines))
        self.assertTrue(all("lost=0" in line for line in lines if " status " in line))

    @needs_torch
    @unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
    def test_pytorch_on_screen(self):
        def tmux(*arguments):
            command = ["tmux", "-u", "-S", self.folder / "tmux", *arguments]
            return subprocess.run(command, capture_output=True, text=True).stdout

        def expect(*texts):
            for _ in range(600):
                screen = tmux("capture-pane", "-p")
                if all(text in screen for text in texts):
                    return
                time.sleep(0.1)
            self.fail(f"{texts} not in:\n{screen}")

        command = [ZONETOP, "run", "--output", self.folder / "out", "--", *TRAIN, 5000]
        tmux("new-session", "-d", "-x", "160", "-y", "48", shlex.join(map(str, command)))
        self.addCleanup(tmux, "kill-server")
        expect("train.py", "GPU0 s", "depth", "elementwise_kernel", "busy")
        tmux("send-keys", "c", "-")
        expect(" off ", "No zones or GPU work")
        tmux("send-keys", "+")
        expect(" full ", "elementwise_kernel")
        tmux("send-keys", "q")
        expect("still running")
        tmux("send-keys", "s")


if __name__ == "__main__":
    unittest.main()
