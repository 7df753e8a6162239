"""Verdicts, faults, hangs, device metrics and PC sampling."""

import os
import re
import shutil
import subprocess
import time
import unittest
from pathlib import Path

from common import HERE, PROGRAMS, SPIN, SPIN2, WORKLOADS, ZONETOP, GpuTest, by_name, counts, in_both_modes, of_type
from common import records, zonetop

CUDA_HOME = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


def unfinished(report):
    return [(entry["name"], entry.get("launched_in")) for entry in report["open"] if entry["kind"] == "gpu"]


class Diagnosis(GpuTest):
    @in_both_modes
    def test_each_example_gets_its_verdict(self, mode, settings):
        for bound, zone in (
            ("gpu", None),
            ("launch", "update_each"),
            ("sync", "check_convergence"),
            ("input", "load_batch"),
        ):
            with self.subTest(bound):
                report = self.record(PROGRAMS / f"bound_{bound}", 80, settings=settings)
                (verdict,) = report["verdicts"]
                self.assertEqual((verdict["bound"], verdict["estimated"]), (bound, mode == "light"), verdict)
                self.assertTrue(not zone or verdict["verdict"].endswith(f" in {zone}"), verdict)
                (steps,) = report["frames"]
                self.assertEqual((steps["name"], steps["count"]), ("auto: from NVTX range step", 79))

    @in_both_modes
    def test_nccl_kernels_are_communication(self, mode, settings):
        (verdict,) = self.record(WORKLOADS, "reduce", settings=settings)["verdicts"]
        self.assertEqual(verdict["bound"], "communication")
        self.assertAlmostEqual(verdict["communication"], 0.8, delta=0.07)

    def test_auto_goes_to_full_only_where_it_fits(self):
        for bound, steps, estimated in ("gpu", 1100, False), ("launch", 3000, True):
            lines = records("run", "--format=jsonl", "-d0.5", "--", PROGRAMS / f"bound_{bound}", steps)
            verdicts = of_type("verdict", lines)
            self.assertGreater(len(verdicts), 8)
            self.assertEqual((verdicts[0]["estimated"], verdicts[-2]["estimated"]), (True, estimated))
            self.assertEqual({verdict["bound"] for verdict in verdicts[1:-1]}, {bound})

    @in_both_modes
    def test_a_fault_names_the_unfinished_work(self, mode, settings):
        for by_assert, status, cause in (1, 134, "CUDA_ERROR_ASSERT"), (0, 3, "CUDA_ERROR_ILLEGAL_ADDRESS"):
            report = self.record(WORKLOADS, "fault", by_assert, settings=settings, status=status)
            self.assertRegex(
                report["stderr"], rf"{cause}\); unfinished on GPU0 s\d+: fail, launched by main in update\n"
            )
            self.assertEqual(unfinished(report), [("demo::fail(int*, bool)", "update")])
            self.assertEqual(counts(report["zones"]), {SPIN: 1})

    @in_both_modes
    def test_a_kernel_that_runs_too_long_is_named_while_it_runs(self, mode, _):
        lines = records("run", "--format=jsonl", f"--set=gpu={mode}", "-d0.25", "--", WORKLOADS, "hang", 2800000)
        (alert,) = of_type("alert", lines)
        self.assertRegex(alert["text"], r"unfinished on GPU0 s\d+: spin<2>, launched by main in solve; then empty")
        before = lines[: lines.index(alert)]
        self.assertNotIn(SPIN2, by_name(of_type("zone", before)))
        self.assertTrue(all(line["busy"] > 0.95 and line["depth_max"] == 2 for line in of_type("gpu", before)[-4:]))

    @in_both_modes
    def test_blocking_launches_are_timed_and_their_fault_is_named(self, mode, settings):
        blocking = os.environ | {"CUDA_LAUNCH_BLOCKING": "1"}
        report = self.record(WORKLOADS, "fault", 0, settings=settings, status=3, env=blocking)
        self.assertEqual(unfinished(report), [("demo::fail(int*, bool)", "update")])
        report = self.record(WORKLOADS, "backlog", 50, 2000, settings=settings, env=blocking)
        self.assertAlmostEqual(by_name(report["zones"])[SPIN]["p50_ns"] / 2e6, 1, delta=0.02)

    @in_both_modes
    def test_work_left_by_exit_is_listed_and_the_rest_counted(self, mode, settings):
        report = self.record(WORKLOADS, "abandon", settings=settings)
        self.assertEqual((unfinished(report), counts(report["zones"])), ([(SPIN, None)], {SPIN: 5}))

    def test_a_vulkan_dispatch_that_runs_too_long_is_named(self):
        zonetop("exec", "--set=stuck=1", PROGRAMS / "vulkan_cases", "slow")
        (report,) = (self.folder / "state/zonetop").glob("*/report.txt")
        states = re.findall(r"^  (finished|RUNNING|not begun) .*vkCmdDispatch\(.*\) (\w+)", report.read_text(), re.M)
        self.assertEqual(states, [("finished", "before"), ("RUNNING", "slow"), ("not begun", "after")])

    def test_device_metrics_with_and_without_a_profiled_process(self):
        program = self.start(PROGRAMS / "bound_gpu")
        time.sleep(1)
        device = of_type("device", records("--format=jsonl", "-n2"))[-1]
        self.assertGreater(device["utilisation"], 0.8)
        self.assertTrue(0 < device["memory_used"] < device["memory_total"] and 20 < device["temperature_c"] < 100)
        self.assertTrue(20 < device["power_w"] < 1500 and device["sm_clock_mhz"] > 100, device)
        self.assertTrue(device["sm_occupancy"] is None or device["sm_occupancy"] > 0.5, device)
        self.assertIn("pid ", device["users"])
        if f"pid {program.pid}," in device["users"]:  # not in every container
            self.assertIn("utilisation=", zonetop(program.pid, status=1).stderr)
        program.kill()
        report = self.record(WORKLOADS, "steady", 1500)
        self.assertEqual([row["uuid"] for row in report["devices"]], [report["verdicts"][0]["uuid"]])

    @unittest.skipUnless((CUDA_HOME / "include/nvml.h").exists(), "nvml.h is not installed")
    def test_our_declarations_of_nvml_are_right(self):
        folders = [f"-I{folder}" for folder in (CUDA_HOME / "include", HERE.parent.parent / "gpu/nvml")]
        self.assertEqual(subprocess.call(["cc", "-fsyntax-only", *folders, HERE / "nvml_layout.c"]), 0)

    def test_pc_sampling_is_switched_and_retuned_live(self):
        program = self.start(ZONETOP, "exec", "--", WORKLOADS, "stalls", 60000)
        time.sleep(1.5)
        rates = []
        for period in 1 << 16, 1 << 19:
            lines = records("--format=jsonl", f"--set=pc_sampling={period}", "-d0.7", "-n3", program.pid)
            if any("needs root" in line["text"] for line in of_type("alert", lines)):
                self.skipTest("this user may not read the GPU's counters")
            stalls = [line for line in of_type("stall", lines) if line["time"] == lines[-1]["time"]]
            self.assertEqual(
                (stalls[0]["name"], stalls[0]["line"][:13]), ("demo::gather(float*, int)", "workloads.cu:")
            )
            self.assertIn(stalls[0]["reason"], ["long_scoreboard", "lg_throttle"])
            rates.append(sum(line["samples"] for line in stalls))
        self.assertTrue(4 < rates[0] / rates[1] < 16, rates)
        lines = records("--format=jsonl", "-d0.5", "-n2", program.pid)
        self.assertEqual(of_type("stall", lines[-3:]), [])
        self.assertGreater(by_name(of_type("zone", lines))["demo::gather(float*, int)"]["count"], 50)

    def test_pc_sampling_to_the_end_of_a_program_and_at_too_short_a_period(self):
        report = self.record(WORKLOADS, "stalls", 2500, settings=["pc_sampling=4096"])
        if "needs root" in report["stderr"]:
            self.skipTest("this user may not read the GPU's counters")
        self.assertIn("the period is now", report["stderr"])
        self.assertGreater(sum(row["samples"] for row in report["stalls"]), 1e6)

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("setpriv"), "cannot become another user")
    def test_pc_sampling_without_permission_says_how_to_get_it(self):
        self.folder.chmod(0o777)
        command = [ZONETOP, "run", "--set=pc_sampling=65536", "--", WORKLOADS, "stalls", "1500"]
        done = subprocess.run(
            ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *command],
            capture_output=True,
            text=True,
            timeout=60,
        )
        if " stall " in done.stdout:
            self.skipTest("this driver lets every user read the GPU's counters")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("NVreg_RestrictProfilingToAdminUsers=0", done.stdout)
        self.assertIn("name=gather kind=gpu", done.stdout)
