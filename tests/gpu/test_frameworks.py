"""Unmodified PyTorch, Triton and JAX, and sharing them with other profilers."""

import glob
import json
import shlex
import shutil
import subprocess
import time
import unittest

from common import FRAMEWORKS, TRAIN, WORKLOADS, ZONETOP, GpuTest, counts, needs, zonetop

NSYS = shutil.which("nsys") or next(iter(glob.glob("/opt/nvidia/nsight-*/*/host/target-linux-x64/nsys")), None)


def kernels(report):
    """Their count and total time."""
    rows = [row for row in report["kernels"] if row["class"] != "graph" and not row["name"].startswith("mem")]
    return sum(row["count"] for row in rows), sum(row["total_ns"] or 0 for row in rows)


class Frameworks(GpuTest):
    @needs("torch")
    def test_pytorch_and_triton_agree_with_torch_profiler(self):
        theirs = json.loads(subprocess.run([*FRAMEWORKS, "profiled"], capture_output=True, check=True).stdout)
        for mode, tolerance in ("full", 0.02), ("light", 0.1):
            report = self.record(*FRAMEWORKS, "train", settings=[f"gpu={mode}"])
            count, total = kernels(report)
            print(f"{mode}: {count} kernels, {total / theirs['total_ns']:.3f} of torch.profiler's time", end=" ")
            self.assertEqual((count, counts(report["zones"])["fill_ones"]), (theirs["count"], 60))
            self.assertAlmostEqual(total / theirs["total_ns"], 1, delta=tolerance)
            self.assertRegex(report["frames"][-1]["name"], r"auto: \d+ kernels from ")
            self.assertAlmostEqual(report["frames"][-1]["count"], 58, delta=2)

    @needs("torch")
    def test_a_slow_loader_is_named_and_device_memory_is_a_pool(self):
        report = self.record(*FRAMEWORKS, "starved")
        self.assertIn("__getitem__", report["idle"][0]["function"])
        self.assertGreater(report["pools"][0]["peak_bytes"], 1 << 20)

    @needs("torch")
    def test_we_step_aside_for_torch_profiler(self):
        report = self.record(*FRAMEWORKS, "profiled-midway")
        first, second = map(json.loads, report["stdout"].splitlines())
        self.assertEqual(first["count"], second["count"])
        self.assertAlmostEqual(first["total_ns"] / second["total_ns"], 1, delta=0.05)
        self.assertAlmostEqual(kernels(report)[0], 3 * first["count"], delta=first["count"] / 20)
        self.assertIn("stepped aside", report["stderr"])
        self.assertNotRegex(report["stderr"], "ERROR|unknown buffer")

    @needs("jax")
    def test_jax_is_counted_alike_in_both_modes(self):
        full, light = (self.record(*FRAMEWORKS, "jax", settings=[f"gpu={mode}"]) for mode in ("full", "light"))
        steps = [{name for name, count in counts(report["zones"]).items() if count == 50} for report in (full, light)]
        self.assertGreaterEqual(len(steps[0]), 2)
        self.assertEqual(steps[0], {name for name in steps[1] if not name.startswith("graph ")})

    @unittest.skipUnless(NSYS, "Nsight Systems is not installed")
    def test_we_step_aside_for_nsight_systems(self):
        nsys = [NSYS, "profile", "-t", "cuda,nvtx", "-s", "none", "-o", self.folder / "n", "-f", "true"]
        work = [WORKLOADS, "steady", "300"]
        inside = [ZONETOP, "run", "--", *nsys, *work]
        for command in inside, [*nsys, ZONETOP, "run", "--", *work]:
            done = subprocess.run(command, capture_output=True, text=True, timeout=60)
            self.assertRegex(done.stdout + done.stderr, "GPU tracing stepped aside")
            self.assertIn("name=round", done.stdout)
            self.assertTrue(list(self.folder.glob("n.*")), done.stderr)
            for file in self.folder.glob("n.*"):
                file.unlink()

    @needs("torch")
    def test_a_launch_bound_job_stays_light_and_says_so_in_its_log(self):
        lines = zonetop("run", "--", *TRAIN, 700).stdout.splitlines()
        verdicts = [line for line in lines if " verdict " in line]
        self.assertTrue(all("bound=launch busy=~" in line for line in verdicts[-5:-2]), verdicts)
        self.assertTrue(all("lost=0" in line for line in lines if " status " in line))

    @needs("torch")
    @unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
    def test_pytorch_on_screen(self):
        def tmux(*arguments):
            command = ["tmux", "-u", "-S", self.folder / "tmux", *arguments]
            return subprocess.run(command, capture_output=True, text=True).stdout

        def expect(*texts):
            for _ in range(300):
                screen = tmux("capture-pane", "-p")
                if all(text in screen for text in texts):
                    return
                time.sleep(0.1)
            self.fail(f"{texts} not in:\n{screen}")

        command = [ZONETOP, "run", "--output", self.folder / "out", "--", *TRAIN, 3000]
        tmux("new-session", "-d", "-x", "160", "-y", "48", shlex.join(map(str, command)))
        self.addCleanup(tmux, "kill-server")
        expect("train.py", "GPU0 s", "depth", "elementwise_kernel", "auto, light", "Frames: auto")
        tmux("send-keys", "4", "F")
        expect("bound by", "Top kernels", "GiB", "Full tracing would cost ~")
        tmux("send-keys", "F")
        expect("gpu ◂ full ▸")
        tmux("send-keys", "q")
        expect("still running")
        tmux("send-keys", "s")
