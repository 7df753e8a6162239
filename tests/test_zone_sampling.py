"""Counts are exact in every mode, estimates are unbiased, and settings change live."""

import os
import signal

import pytest

from support import EVENTS, ZONETOP, Program, Viewer, by_name, counts, eventually, publishers, record, settings, zonetop


@pytest.mark.parametrize("zones", ["auto", "all", "1", "7", "1024"])
def test_counts_are_exact(zones):
    result = record(EVENTS, "empty", 3_000_001, settings=[f"zones={zones}"])
    assert (counts(result), result["lost"]) == ({"loop": 1, "empty": 3_000_001}, 0)
    found = by_name(result["zones"])
    assert found["empty"]["estimated"] == found["loop"]["self_estimated"] == (zones not in ("all", "1"))
    assert not found["loop"]["estimated"] and found["loop"]["self_ns"] >= 0
    if zones.isdigit():
        assert result["processes"][0]["events"] == pytest.approx(3_000_001 / int(zones), rel=0.1)


@pytest.mark.parametrize("period", [0, 16, 32])
@pytest.mark.parametrize("choice", [["zones=16"], ["zones=auto", "budget=0.05"]], ids=["fixed", "auto"])
def test_estimates_match_a_known_cost(choice, period):
    # On a busy machine, preemption makes the real cost exceed the planned one, and a sample that
    # meets it is far off. So estimates should lie between the two, most of the time. Sampling in
    # step with the period would be out by a third or more.
    inner_planned = 100_000 * (2000 + (18000 / period if period else 0))
    planned = [inner_planned, 300e6, inner_planned + 300e6]
    runs = []
    for _ in range(5):
        result = record(EVENTS, "known_cost", period, settings=choice)
        own, inner = map(int, result["stdout"].split())
        zones = by_name(result["zones"])
        assert zones["inner"]["estimated"] and zones["outer"]["estimated"]
        estimates = zones["inner"]["total_ns"], zones["outer"]["self_ns"], zones["outer"]["total_ns"]
        runs.append(list(zip(estimates, [inner, own, own + inner])))
    for least, figures in zip(planned, zip(*runs)):
        assert sorted(estimate for estimate, _ in figures)[-2] > 0.95 * least
        assert min(estimate / real for estimate, real in figures) < 1.07


def test_the_clock_is_not_multiplied_into_an_empty_zone():
    def share():
        zones = by_name(record(EVENTS, "empty", 50_000_000, settings=["zones=256"])["zones"])
        return zones["empty"]["total_ns"] / zones["loop"]["total_ns"]

    assert min(share() for _ in range(5)) < 2.5


@pytest.mark.parametrize("depth", [3, 6, 16])
def test_sampled_recursion_keeps_its_time(depth):
    def error():
        result = record(EVENTS, "trees", depth, settings=["zones=64"])
        branch = by_name(result["zones"])["branch"]
        return max(abs(branch[key] / result["duration_ns"] - 0.95) for key in ["total_ns", "self_ns"])

    assert any(error() < 0.1 for _ in range(20))


def test_a_stall_in_a_sampled_zone_is_kept_and_not_multiplied():
    zones = by_name(record(EVENTS, "hiccup", 1_000_000, settings=["zones=1024"])["zones"])
    assert 0.7e9 < zones["hot"]["total_ns"] <= zones["main"]["total_ns"]


def test_a_rare_zone_is_still_timed_under_a_sparse_rate():
    zones = by_name(record(EVENTS, "basic", 6, settings=["zones=1024"])["zones"])
    assert zones["helper"]["count"] == 6 and zones["helper"]["total_ns"] >= 6e6


def test_rate_changes_live(start):
    program = start(Program, EVENTS, "obey")
    viewer = start(Viewer, program.pid)
    done = 0
    for zones, estimated in [("all", False), ("64", True), ("all", False), ("auto", True)]:
        assert settings(program.pid, f"zones={zones}")["zones"] == zones
        seen = len(viewer.zones("call"))
        program.order(500_000)
        viewer.await_count("call", done := done + 500_000)
        assert any(line["estimated"] for line in viewer.zones("call")[seen:]) == estimated


def test_budget_steers_the_rate():
    def timed(budget):
        result = record(EVENTS, "known_cost", settings=["zones=auto", f"budget={budget}", "sample_hz=0"])
        return result["processes"][0]["events"]

    assert timed(50) == 200_000
    assert timed(0.02) < 50_000


@pytest.mark.parametrize("overflow", ["drop", "wait"])
def test_a_full_ring_loses_plots_then_timing_and_never_counts(start, overflow):
    flags = ["--set=zones=all", "--set=sample_hz=0", "--set=buffer=256K", f"--set=overflow={overflow}"]
    program = start(Program, ZONETOP, "exec", *flags, EVENTS, "everything", 100_000)
    viewer = start(Viewer, program.pid)
    (publisher,) = publishers()
    os.kill(publisher, signal.SIGSTOP)
    try:
        program.order(0)  # it returns: nothing waits for ever on a reader that has stalled
    finally:
        os.kill(publisher, signal.SIGCONT)
    program.finish()
    viewer.wait()
    assert viewer.count("zone") == 100_000
    assert any(line["estimated"] for line in viewer.zones("zone"))
    frames = viewer.lines("frame")
    assert sum(line["count"] for line in frames) == 100 and not any(line["estimated"] for line in frames)
    points = sum(line["count"] for line in viewer.lines("plot"))
    events = viewer.events()
    assert events + viewer.lost() == 200_100
    assert (points < events - 100 - points - 1) == (overflow == "drop")
    assert max(line["ring_fill"] for line in viewer.lines("status")) > 0.8
    assert any("lost" in line["text"] for line in viewer.lines("alert"))


def test_waiting_loses_nothing_with_a_tiny_ring():
    result = record(EVENTS, "empty", 2_000_000, settings=["buffer=64K", "sample_hz=0"])
    assert (result["lost"], result["processes"][0]["events"]) == (0, 2_000_001)


def test_buffer_changes_live(start, folder):
    program = start(Program, EVENTS, "obey", env=os.environ | {"ZONETOP_ZONES": "all", "ZONETOP_OVERFLOW": "wait"})
    viewer = start(Viewer, program.pid)
    settings(program.pid, "buffer=64K")
    program.order(2_000_000)
    viewer.await_count("call", 2_000_000)
    assert sum(file.stat().st_blocks for file in folder.glob("*.map")) * 512 <= 128 << 10


def test_a_viewers_change_ends_with_it_and_set_lasts(start):
    program = start(Program, EVENTS, "obey")
    defaults = {"zones": "auto", "gpu": "auto", "budget": "1", "buffer": "16M", "overflow": "drop"}
    defaults |= {"sample_hz": "100", "gpu_sample": "auto", "pc_sampling": "off", "frame": "auto"}
    defaults |= {"draws": "off", "statistics": "off", "breadcrumbs": "on", "stuck": "5", "renderdoc": "off"}
    assert settings(program.pid) == defaults
    lasting = defaults | {"budget": "2.5", "buffer": "8M"}
    assert settings("events", "budget=2.5%", "buffer=8192k") == lasting
    viewer = start(Viewer, "--set", "zones=8", "--set", "budget=9", program.pid)
    eventually(lambda: settings(program.pid) == lasting | {"zones": "8", "budget": "9"})
    viewer.kill()
    eventually(lambda: settings(program.pid) == lasting)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("zones=0", "1 to 1024"),
        ("zones=2.5", "'2.5'"),
        ("zones", "KEY=VALUE"),
        ("colour=red", "unknown setting 'colour'"),
        ("budget=-1", "percentage"),
        ("budget=nan", "percentage"),
        ("buffer=1", "64K"),
        ("buffer=99999999999G", "512M"),
        ("overflow=", "drop or wait"),
        ("gpu=sometimes", "off, light, auto or full"),
        ("pc_sampling=31", "from 32"),
    ],
)
def test_a_bad_setting_is_explained_and_changes_nothing(start, text, cause):
    program = start(Program, EVENTS, "obey")
    assert cause in zonetop("set", program.pid, "zones=4", text, status=2).stderr
    assert cause in zonetop("run", "--set", text, "true", status=2).stderr
    assert settings(program.pid)["zones"] == "auto"


def test_a_bad_variable_is_explained(start, monkeypatch):
    monkeypatch.setenv("ZONETOP_BUFFER", "lots")
    assert "'lots' for ZONETOP_BUFFER" in zonetop("run", "true", status=2).stderr
    program = start(Program, EVENTS, "obey")
    assert "'lots' for ZONETOP_BUFFER" in zonetop("ls").stderr
    assert settings(program.pid)["buffer"] == "16M"
