"""The Vulkan layer on any driver: `make check` runs these on lavapipe, and `make check-gpu` on the GPU."""

import functools
import json
import os
import re
import subprocess

from common import PROGRAMS, GpuTest, by_name, counts, zonetop

CASES = PROGRAMS / "vulkan_cases"
UNSUPPORTED = 77
NVIDIA = 0x10DE
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}
AWKWARD = "basic resubmit simultaneous secondaries suspend multiview labels queries threads old features transfer rays"
MODES = ["gpu=full", "gpu=auto", "gpu=light", "gpu=off", "draws=on", "statistics=on"]


def bare(*arguments, **variables):
    return subprocess.run(
        [CASES, *map(str, arguments)], capture_output=True, text=True, timeout=90, env=os.environ | variables
    )


@functools.cache
def can_validate():
    return "SYNC-HAZARD" in bare("hazard", **VALIDATION).stdout


def own_report(output):
    return json.loads(output.splitlines()[-1])


def errors(output):
    return set(re.findall(r"Validation Error: \[ (\S+)", output))


class VulkanTest(GpuTest):
    program = CASES

    def case(self, *arguments, **options):
        """zonetop's report, and the program's own."""
        result = self.record(CASES, *arguments, **options)
        return result, own_report(result["stdout"])

    def events(self, frame):
        return json.loads(zonetop("report", "--format=json", "--frame", frame, self.folder / "a.zt").stdout)["events"]

    def assert_counts(self, result, expected, timed=True):
        zones = by_name(zone for zone in result["zones"] if zone["kind"] == "gpu")
        self.assertEqual({name: zones[name]["count"] for name in expected}, expected)
        for name in expected if timed else []:
            self.assertGreater(zones[name]["total_ns"], 0, name)
            self.assertFalse(zones[name]["estimated"], name)


class Transparency(VulkanTest):
    """Each awkward case gives the same output in every mode, and its commands are counted exactly."""

    def compare(self, case, variables):
        alone = bare(case, **variables)
        if alone.returncode == UNSUPPORTED:
            self.skipTest(alone.stderr.strip())
        self.assertEqual(errors(alone.stdout), set())
        for mode in MODES:
            result, own = self.case(case, settings=[mode], env=os.environ | variables)
            self.assertEqual(errors(result["stdout"]), set(), (mode, result["stdout"]))
            self.assertEqual(own["hash"], own_report(alone.stdout)["hash"], mode)
            self.assertEqual((result["lost"], result["complete"], result["stderr"]), (0, True, ""), mode)
            self.assertEqual(result["commands"], {} if mode == "gpu=off" else own["commands"], mode)
            submissions = sum(queue["count"] for queue in result["queues"])
            self.assertEqual(submissions, 0 if mode == "gpu=off" else own["submissions"], mode)

    def validate(self, case):
        if not can_validate():
            self.skipTest("the Vulkan validation layer is not installed")
        self.compare(case, VALIDATION)

    def test_exit_with_a_device_open(self):
        for variables in [{}] + [VALIDATION] * can_validate():
            for on_another_thread in 0, 1:
                result = self.record(CASES, "abandon", on_another_thread, env=os.environ | variables)
                self.assertTrue(result["stdout"].endswith("left"))
                self.assert_counts(result, {"submission": 5, "left": 5})
        result = self.record(CASES, "abandon", settings=["gpu=light", "gpu_sample=1000"])
        self.assert_counts(result, {"submission": 5, "left": 5}, timed=False)


for name in AWKWARD.split():
    setattr(Transparency, f"test_{name}", functools.partialmethod(Transparency.compare, name, {}))
    setattr(Transparency, f"test_{name}_is_valid", functools.partialmethod(Transparency.validate, name))


class Timing(VulkanTest):
    def agreement(self, case, mode):
        """Against the program's own timestamps. A CPU that plays GPU may be taken away between two."""
        for _ in range(5):
            result, own = self.case(case, settings=[mode])
            zones = by_name(result["zones"])
            ratios = {name: zones[name]["total_ns"] / time for name, time in own["times"].items()}
            if ratios and all(abs(ratio - 1) < 0.02 for ratio in ratios.values()):
                return print(case, mode, {name: round(ratio, 4) for name, ratio in ratios.items()})
        self.fail(ratios)

    def test_labels_dispatches_and_passes_agree_with_the_program(self):
        self.agreement("timed", "gpu=full")
        self.agreement("timed", "gpu=auto")

    def test_each_run_of_a_buffer_has_its_own_times(self):
        self.agreement("resubmit", "gpu=full")
        times = [by_name(self.events(frame))["varying"]["time_ns"] for frame in range(1, 11)]
        self.assertEqual(len(set(times)), 10)
        self.assertEqual(sum(times), by_name(self.report()["zones"])["varying"]["total_ns"])

    def test_light_times_submissions_alone(self):
        result, _ = self.case("basic", settings=["gpu=light", "gpu_sample=1"])
        timed = [zone["name"] for zone in result["zones"] if zone["kind"] == "gpu" and zone["total_ns"]]
        self.assertEqual(timed, ["submission"])
        self.assert_counts(result, {"direct": 20, "classic pass": 10}, timed=False)

    def test_draws_are_timed_on_request(self):
        self.assertNotIn("vkCmdDraw", counts(self.case("basic")[0]["zones"]))
        self.assert_counts(self.case("basic", settings=["draws=on"])[0], {"vkCmdDraw": 50, "vkCmdDrawIndexed": 10})

    def test_secondaries(self):
        result, _ = self.case("secondaries", 3)
        self.assert_counts(result, {"outer": 3, "mixed": 3, "delegated": 3, "outside": 3, "in dynamic": 3})
        self.assert_counts(result, {"thrice": 9, "inner": 21}, timed=False)

    def test_a_suspended_pass_is_one(self):
        self.assert_counts(self.case("suspend", 3)[0], {"pass to target": 6})

    def test_a_buffer_may_be_in_flight_many_times(self):
        result, own = self.case("simultaneous")
        runs = own["commands"]["vkCmdDispatch"]
        self.assert_counts(result, {"simultaneous": runs, "submission": own["submissions"]})
        self.assert_counts(result, {"shared": runs, "repeated": runs}, timed=False)

    def test_labels_need_not_nest_in_buffers_or_passes(self):
        result, _ = self.case("labels")
        self.assert_counts(result, {"spanning": 1, "two buffers": 1, "leaving": 1, "spanned": 4, "queued": 1})
        zones = by_name(result["zones"])
        self.assertGreaterEqual(zones["spanning"]["total_ns"], zones["spanned"]["total_ns"])
        for arguments in [], ["--frame=1"]:
            text = zonetop("report", *arguments, self.folder / "a.zt").stdout
            self.assertIn("bad", text)
            self.assertNotIn("\033", text)


class Evidence(VulkanTest):
    def test_the_actions_of_a_frame(self):
        self.case("basic")
        events = self.events(3)
        self.assertEqual([event["id"] for event in events], list(range(1, 55)))
        self.assertEqual(events[0]["arguments"], "draws=7, dispatches=3, barriers=21, binds=5, passes=2, copies=12")
        groups = [(event["depth"], event["name"]) for event in events if event["class"] in ("label", "pass")]
        self.assertEqual(
            groups,
            [(2, "frame"), (3, "compute"), (3, "classic"), (4, "classic pass")]
            + [(3, "dynamic"), (4, "pass to target"), (3, "copies")],
        )
        (draw,) = [event for event in events if event["command"] == "vkCmdDrawIndirect"]
        self.assertEqual(draw["arguments"], "buffer=arguments, offset=0, drawCount=1, stride=0")
        self.assertEqual((draw["pipeline"], draw["attachments"]), ("overlay", "target (R8G8B8A8_UNORM)"))
        self.assertRegex(draw["shaders"], r"^vertex [0-9a-f]{16}, fragment [0-9a-f]{16}$")
        inside = []
        for event in filter(lambda event: event["time_ns"] is not None, events):
            inside[event["depth"] :] = [(event["start_ns"], event["start_ns"] + event["time_ns"])]
            self.assertTrue(all(start <= inside[-1][0] and inside[-1][1] <= end for start, end in inside), event)

    def test_draws_too_many_to_list_are_still_counted(self):
        for case in "threads", "secondaries", "basic":
            result, own = self.case(case, 300, settings=["gpu=auto", "budget=0.01"])
            self.assertEqual(result["commands"], own["commands"])
        self.assertEqual(own["hash"], own_report(bare("basic", 300).stdout)["hash"])
        draws = [sum(event["class"] == "draw" for event in self.events(frame)) for frame in (1, 300)]
        self.assertEqual(draws, [7, 0])

    def test_frames_memory_and_pipeline_creation(self):
        result, own = self.case("basic")
        self.assertEqual([(frames["name"], frames["count"]) for frames in result["frames"]], [("submit", 10)])
        zones, plots = by_name(result["zones"]), by_name(result["plots"])
        self.assertEqual([zones[f"vkCreate{kind}Pipelines"]["count"] for kind in ("Graphics", "Compute")], [2, 2])
        updated = 4
        self.assertEqual(plots["bytes copied a frame, GPU0"]["mean"], own["bytes_copied"] / 10 + updated)
        allocations = plots["allocations, GPU0"]
        self.assertEqual((allocations["max"], allocations["last"]), (zones["vkAllocateMemory"]["count"], 0))
        heaps = [name for name in plots if re.fullmatch(r"heap \d+ bytes, GPU0", name)]
        self.assertTrue(heaps)
        for heap in heaps:
            self.assertTrue(0 == plots[heap]["last"] < plots[heap]["max"])
            self.assertGreater(plots[heap.replace("bytes", "budget")]["min"], plots[heap]["max"])

    def test_pipeline_statistics_come_on_request(self):
        self.assertEqual(self.case("basic")[0]["statistics"], [])
        rows = self.case("basic", settings=["statistics=on"])[0]["statistics"]
        means = {(row["name"], row["statistic"]): row["mean"] for row in rows}
        self.assertEqual((means["classic pass", "vertices"], means["pass to target", "primitives"]), (9, 4))
        self.assertEqual(means["indirect", "compute invocations"], 128)

    def test_queue_depth_and_latency(self):
        (queue,) = self.case("backlog", 200)[0]["queues"]
        self.assertEqual((queue["count"], queue["depth_max"]), (200, 200))
        self.assertGreater(queue["latency_p50_ns"], 290e6)

    def test_verdicts(self):
        for case, bound in ("timed", "gpu"), ("input_bound", "input"):
            self.assertEqual([verdict["bound"] for verdict in self.case(case)[0]["verdicts"]], [bound])
        idle = self.case("sync_bound")[0]["idle"]
        self.assertIn(("sync", "vkWaitForFences"), [(row["cause"], row["zone"]) for row in idle])


class Bounds(VulkanTest):
    def test_a_hundred_thousand_dispatches_before_any_completes(self):
        for mode in "gpu=auto", "gpu=full":
            result, own = self.case("flood", settings=[mode, "breadcrumbs=off"])
            limited = mode == "gpu=full" and own["vendor"] == NVIDIA
            self.assertEqual((result["commands"], result["lost"] > 0, own["accepted"]), (own["commands"], limited, 1))
            self.assert_counts(result, {"tiny": 100000}, timed=mode == "gpu=full" and not limited)

    def test_when_queries_run_out_the_loss_is_counted(self):
        result, own = self.case("flood", 230000, settings=["breadcrumbs=off", "stuck=off"])
        self.assertEqual(result["commands"], own["commands"])
        self.assertTrue(0 < result["lost"] < (230000 if own["vendor"] == NVIDIA else 30000), result["lost"])
        self.assertTrue(by_name(result["zones"])["tiny"]["estimated"])

    def test_more_submissions_in_flight_than_can_be_timed(self):
        result, own = self.case("backlog", 6000, settings=["stuck=off"])
        self.assert_counts(result, {"submission": own["submissions"], "queued": 6000}, timed=False)
        too_many = own["accepted"] == 6000  # some drivers block first
        self.assertEqual((result["lost"] > 0, by_name(result["zones"])["submission"]["estimated"]), (too_many,) * 2)

    def test_a_queue_that_waits_is_not_filled_with_our_own_work(self):
        result, _ = self.case("backlog", 300)
        self.assert_counts(result, {"submission": 300}, timed=False)
        self.assertEqual(result["lost"], 300 - 256)

    def test_buffers_that_are_never_submitted_leave_nothing(self):
        result, own = self.case("unsubmitted", 4000)
        self.assertEqual((result["commands"], result["lost"]), (own["commands"], 0))
        self.assertLess(own["rss_growth_kib"], 4096)
        self.assert_counts(result, {"real": 1})
