"""What is traced, and that it is counted exactly, under full and light tracing."""

import time

from common import PROGRAMS, SPIN, SPIN2, WORKLOADS, ZONETOP, GpuTest, by_name, counts, in_both_modes, of_type
from common import records, zonetop


class Tracing(GpuTest):
    @in_both_modes
    def test_known_backlog_gives_its_depth(self, mode, settings):
        report = self.record(WORKLOADS, "backlog", 50, 20000, settings=settings)
        self.assertEqual(counts(report["zones"]), {SPIN: 50})
        (queue,) = report["queues"]
        self.assertEqual((queue["depth_max"], queue["estimated"]), (50, mode == "light"))
        self.assertAlmostEqual(queue["depth_mean"], 25.5, delta=0.6)
        self.assertGreater(queue["busy"], 0.97)
        self.assertAlmostEqual(queue["latency_p50_ns"], 490e6, delta=25e6)
        self.assertAlmostEqual(by_name(report["zones"])[SPIN]["p50_ns"], 20e6, delta=0.2e6)
        self.assertEqual((report["complete"], report["lost"], report["open"]), (True, 0, []))

    @in_both_modes
    def test_depth_is_right_while_the_backlog_drains(self, mode, _):
        lines = records("run", "--format=jsonl", f"--set=gpu={mode}", "-d0.25", "--", WORKLOADS, "backlog", 100, 20000)
        queue = [line for line in of_type("gpu", lines) if line["depth_max"]]
        depths = [line["depth_max"] for line in queue]
        self.assertEqual((depths[0], depths), (100, sorted(depths, reverse=True)))
        self.assertGreaterEqual(len(queue), 7)
        for line in queue[1:-1]:
            self.assertGreater(line["busy"], 0.95)
            self.assertAlmostEqual(line["depth_max"] - line["depth_mean"], 6, delta=3)
            self.assertAlmostEqual(line["count"], 12.5, delta=5)

    @in_both_modes
    def test_streams_copies_and_memsets(self, mode, settings):
        report = self.record(WORKLOADS, "streams", settings=settings)
        expected = {SPIN: 10, SPIN2: 10, "memset": 10, "memcpy HtoD": 10, "memcpy DtoH": 1}
        self.assertEqual(counts(report["zones"]), expected)
        self.assertEqual(sorted(queue["count"] for queue in report["queues"]), [1, 10, 30])
        copy = by_name(report["kernels"])["memcpy HtoD"]
        self.assertEqual((copy["class"], copy["bytes"]), ("copy", 10 << 20))
        self.assertTrue(2e9 < copy["bandwidth"] < 500e9, copy)
        self.assertGreater(by_name(report["zones"])["cuMemcpyDtoH"]["total_ns"], 10e6)

    @in_both_modes
    def test_every_way_of_launching_with_details_and_origin(self, mode, settings):
        for program in WORKLOADS, PROGRAMS / "workloads-shared":
            report = self.record(program, "entries", settings=settings)
            self.assertEqual(counts(report["zones"]), {SPIN: 6})
            (kernel,) = report["kernels"]
            self.assertEqual((kernel["grid"], kernel["block"], kernel["shared_bytes"]), ("4x3x2", "64x1x1", 40 << 10))
            self.assertAlmostEqual(kernel["occupancy"], float(report["stdout"]), places=4)
            self.assertGreater(kernel["registers"], 0)
            zones = by_name(report["zones"])
            for name in "outer", "inner":  # one of the six came from another thread
                self.assertAlmostEqual(zones[name]["gpu_ns"], 5e6, delta=0.2e6)
            self.assertEqual([zones[name]["count"] for name in ("cuMemAlloc", "cuMemAllocAsync")], [1, 1])
            (plot,) = report["plots"]
            self.assertEqual((plot["max"], plot["last"]), (8 << 20, 5 << 20))

    @in_both_modes
    def test_contexts_that_end(self, mode, settings):
        report = self.record(WORKLOADS, "contexts", settings=settings)
        self.assertEqual((counts(report["zones"]), report["open"]), ({SPIN: 40}, []))
        self.assertAlmostEqual(by_name(report["zones"])[SPIN]["total_ns"], 20e6, delta=1e6)

    @in_both_modes
    def test_graph_replays_count_every_node(self, mode, settings):
        report = self.record(WORKLOADS, "graph", 100, settings=settings)
        whole = {"graph 1, 3 nodes": 100} if mode == "light" else {}
        self.assertEqual((counts(report["zones"]), report["open"]), ({SPIN: 300} | whole, []))
        (queue,) = report["queues"]
        self.assertEqual((queue["count"], queue["depth_max"]), (300, 3))
        self.assertAlmostEqual(report["kernels"][0]["total_ns"], 30.5e6, delta=1.5e6)

    @in_both_modes
    def test_kernels_are_on_the_cpu_clock(self, mode, settings):
        # A kernel placed before its launch or after its wait would overlap its neighbour.
        report = self.record(WORKLOADS, "steady", 1000, settings=settings)
        zones = by_name(report["zones"])
        self.assertEqual(zones[SPIN]["count"], zones["round"]["count"])
        (queue,) = report["queues"]
        self.assertEqual(queue["depth_max"], 1)
        self.assertGreater(queue["depth_mean"], queue["busy"])
        self.assertTrue(2e3 < queue["latency_p50_ns"] < 20e3, queue)
        self.assertEqual(len(report["processes"]), 1)

    @in_both_modes
    def test_no_launch_is_lost_at_full_rate(self, mode, settings):
        report = self.record(WORKLOADS, "launches", 300000, settings=settings, input="\n")
        self.assertEqual((counts(report["zones"]), report["lost"]), ({"demo::empty()": 300000}, 0))

    def test_light_tracing_removes_its_bias_from_short_kernels(self):
        for queued in 0, 1:
            full = by_name(self.record(WORKLOADS, "shorts", queued)["kernels"])
            light = self.record(WORKLOADS, "shorts", queued, settings=["gpu=light", "gpu_sample=8"])["kernels"]
            for kernel in light:
                with self.subTest(kernel["name"], queued=queued):
                    truth = full[kernel["name"]]
                    self.assertEqual((kernel["count"], kernel["estimated"]), (truth["count"], True))
                    self.assertAlmostEqual(kernel["mean_ns"], truth["mean_ns"], delta=600 + truth["mean_ns"] / 50)

    def test_off_traces_nothing(self):
        report = self.record(WORKLOADS, "streams", settings=["gpu=off"])
        self.assertEqual((report["zones"], report["queues"]), ([], []))

    def test_late_attach_and_live_switching(self):
        program = self.start(ZONETOP, "exec", "--", WORKLOADS, "steady", 60000)
        time.sleep(1.5)
        for mode, estimated in [("light", {True}), ("full", {False}), ("off", set()), ("full", {False})]:
            zonetop("set", program.pid, f"gpu={mode}")
            zones = of_type("zone", records("--format=jsonl", "-d0.4", "-n2", program.pid))
            self.assertIn("round", by_name(zones))
            self.assertEqual({zone["estimated"] for zone in zones if zone["name"] == SPIN}, estimated, mode)

    def test_a_program_started_on_its_own_is_traced_on_attach(self):
        for name, mode in ("workloads", "light"), ("workloads-shared", "full"):
            program = self.start(PROGRAMS / name, "steady", 60000)
            time.sleep(1.5)
            zones = by_name(
                of_type("zone", records("--format=jsonl", f"--set=gpu={mode}", "-d0.6", "-n2", program.pid))
            )
            self.assertAlmostEqual(zones[SPIN]["p50_ns"], 1e6, delta=0.05e6)
            self.assertGreater(zones["round"]["gpu_ns"], 0.3e9)
            self.assertIsNone(program.poll())
            program.kill()

    def test_switching_100_times_during_captures_and_replays_keeps_counts_exact(self):
        command = [ZONETOP, "record", "-o", self.folder / "a.zt", "--set=gpu=light", "--", WORKLOADS, "churn", 7000]
        recorder = self.start(*command)
        time.sleep(1)
        for switch in range(100):
            zonetop("set", "workloads", "gpu=light" if switch % 2 else "gpu=full")
            time.sleep(0.03)
        nodes, launches = map(int, recorder.stdout.read().split())
        self.assertEqual(recorder.wait(), 0)
        zones = by_name(self.report()["zones"])
        self.assertEqual((zones[SPIN]["count"], zones[SPIN2]["count"]), (nodes, launches))
