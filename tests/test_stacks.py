"""Stack samples of native code."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import (
    BUILD,
    PLAIN_STACKS,
    STACKS,
    WITHOUT_PERF,
    Program,
    Viewer,
    by_name,
    either_sampler,
    eventually,
    functions,
    line_of,
    record,
    report,
    run,
    settings,
    zonetop,
)

FAST = ["sample_hz=1000"]


def samples(viewer, function="spin"):
    return sum(line["self"] for line in viewer.lines("sample") if line["function"] == function)


@either_sampler
def test_a_split_is_found_without_frame_pointers(under):
    found = functions(record(PLAIN_STACKS, "split", 1500, settings=FAST, under=under))
    assert found["three_quarters"]["total_share"] == pytest.approx(0.75, abs=0.1)
    assert found["one_quarter"]["total_share"] == pytest.approx(0.25, abs=0.1)
    assert found["main"]["total_share"] > 0.97 and found["main"]["self"] == 0


def test_an_inlined_function_has_its_own_name_and_line():
    found = functions(record(PLAIN_STACKS, "split", 400, settings=FAST))
    assert found["spin"]["self_share"] > 0.8
    assert found["spin"]["line"].endswith(line_of("spin.h", "the spinning line"))
    assert found["work"]["line"].endswith(line_of("stacks.c", "spin(turns)"))


def test_names_are_demangled():
    found = functions(record(PLAIN_STACKS, "area", 400))
    assert found["shape::area(long)"]["total_share"] > 0.9 and found["shape::edge"]["total_share"] > 0.9


@either_sampler
def test_every_thread_is_sampled_running_or_waiting(under):
    result = record(PLAIN_STACKS, "threads", 600, under=under)
    crunchers = [thread for thread in result["threads"] if thread["name"] == "cruncher"]
    assert len(crunchers) == 3
    for thread in crunchers:
        assert 30 < thread["samples"] <= 65 and thread["running_ns"] <= 0.62e9 and thread["waiting"] < 0.5
    dozer = by_name(result["threads"])["dozer"]
    assert dozer["samples"] <= 2 and dozer["running"] < 0.1 and 0 < dozer["switch_rate"] < 110
    assert dozer["waiting_in"].startswith("doze > usleep")


@either_sampler
def test_brief_threads_are_sampled_or_else_marked(under):
    found = functions(record(PLAIN_STACKS, "brief", 3000, under=under))
    assert found["serve"]["total_ns"] > 0.6e9
    assert 1.6e9 < sum(row["self_ns"] for row in found.values()) < 4e9


def test_a_thread_that_blocks_the_signal_is_marked():
    assert functions(record(PLAIN_STACKS, "deaf", 1500, under=[WITHOUT_PERF]))["[lost]"]["self_share"] > 0.9


@either_sampler
def test_no_call_is_interrupted(under):
    result = record(PLAIN_STACKS, "waits", 700, settings=["sample_hz=10000"], under=under)
    assert result["stdout"] == "0\n" and functions(result)["spin"]["self"] > 3


@either_sampler
def test_time_in_the_kernel_is_not_credited_to_other_code(under):
    found = functions(record(PLAIN_STACKS, "reads", 500, under=under))
    assert found["split"]["total_share"] == pytest.approx(0.5, abs=0.1)
    assert (found.get("[kernel]") or found["read"])["total_share"] == pytest.approx(0.5, abs=0.1)


def test_timers_stand_for_all_the_time_at_the_rate_that_they_achieve():
    result = record(PLAIN_STACKS, "split", 1000, settings=["sample_hz=10000"], under=[WITHOUT_PERF])
    assert 50 < result["threads"][0]["sample_hz"] < 1100
    assert functions(result)["main"]["total_ns"] == pytest.approx(1e9, rel=0.25)


@either_sampler
def test_a_programs_own_handler_gets_only_its_own_signals(under):
    result = record(PLAIN_STACKS, "own_handler", 400, under=under)
    assert result["stdout"] == "1 1\n" and functions(result)["spin"]["self"] > 10


@either_sampler
def test_a_stack_too_deep_to_copy_is_marked(under):
    found = functions(record(PLAIN_STACKS, "deep", 400, under=under))
    assert found["[truncated]"]["partial"] and found["[truncated]"]["total_share"] > 0.9
    assert found["descend"]["total_share"] > 0.9 and found.get("main", {"total": 0})["total"] <= 1


def test_generated_code_is_marked_and_gets_no_name():
    found = functions(record(PLAIN_STACKS, "jit", 400))
    assert found["[unknown]"]["partial"] and found["[unknown]"]["self_share"] > 0.9


def test_a_stripped_program_is_named_only_as_a_file():
    run("strip", PLAIN_STACKS, "-o", "bare")
    found = functions(record("./bare", "split", 400))
    assert found["[bare]"]["partial"] and found["[bare]"]["self_share"] > 0.8
    assert [name for name, row in found.items() if row["file"].endswith("/bare")] == ["[bare]"]
    assert found["__libc_start_main"]["total_share"] > 0.9


def test_a_separate_debug_file_is_read_and_the_capture_keeps_its_names():
    run("objcopy", "--only-keep-debug", PLAIN_STACKS, "bare.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=bare.debug", PLAIN_STACKS, "bare")
    record("./bare", "split", 400)
    os.remove("bare")
    os.remove("bare.debug")
    assert functions(report("a.zt"))["spin"]["line"].endswith(line_of("spin.h", "the spinning line"))


@either_sampler
def test_a_library_loaded_later_is_unwound_and_named(under):
    shutil.copy(BUILD / "tests/late.so", ".")
    environment = os.environ | {"LD_LIBRARY_PATH": str(BUILD / "lib")}
    found = functions(record(PLAIN_STACKS, "late", 400, under=under, env=environment))
    assert found["late_work"]["total_share"] == pytest.approx(0.5, abs=0.15)
    assert found["late"]["total_share"] > 0.9


def test_a_rate_of_zero_takes_no_samples():
    result = record(PLAIN_STACKS, "split", 200, settings=["sample_hz=0"])
    assert result["samples"] == result["threads"] == []


def test_a_rate_past_the_limit_is_refused():
    assert "10000" in zonetop("record", "-o", "a.zt", "--set=sample_hz=10001", "--", "true", status=2).stderr


@either_sampler
def test_the_rate_changes_live_in_a_program_that_was_attached_to(start, under):
    program = start(Program, *under, STACKS, "orders")
    viewer = start(Viewer, program.pid)
    assert settings(program.pid)["sample_hz"] == "100"
    program.order(500)
    eventually(lambda: samples(viewer) > 25)
    assert settings(program.pid, "sample_hz=0")["sample_hz"] == "0"
    statuses = len(viewer.lines("status"))
    eventually(lambda: len(viewer.lines("status")) > statuses + 8)
    before = samples(viewer)
    assert before <= 54
    program.order(300)
    assert samples(viewer) == before
    settings(program.pid, "sample_hz=4000")
    program.order(1000)
    reach = record(PLAIN_STACKS, "split", 300, settings=["sample_hz=4000"], under=under)["threads"][0]["sample_hz"]
    eventually(lambda: samples(viewer) > before + 0.5 * reach)


def test_a_default_rate_yields_to_the_budget_and_a_chosen_one_does_not():
    def rate(*chosen):
        result = record(PLAIN_STACKS, "split", 1500, settings=["zones=auto", "budget=0.01", *chosen])
        return result["threads"][0]["sample_hz"], result["processes"][0]["overhead"]

    governed, chosen = rate(), rate("sample_hz=100")
    assert governed[0] < 40 and chosen[0] > 75 and chosen[1] > governed[1]


@pytest.mark.skipif(os.geteuid() != 0, reason="the others have shown it")
@either_sampler
def test_no_privilege_is_needed(under):
    with tempfile.TemporaryDirectory() as home:
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, Path(home, part), symlinks=True)
        shutil.copy(PLAIN_STACKS, home)
        shutil.chown(home, 65534)
        command = ["bin/zonetop", "record", "-o", "a.zt", "--", "./stacks-plain", "threads", 300]
        drop = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        run(*under, *drop, *command, cwd=home, env=os.environ | {"ZONETOP_DIR": f"{home}/run"})
        assert functions(report(f"{home}/a.zt"))["crunch"]["total_share"] > 0.9
