"""What can be tested of the CUDA hooks and of NVML against stand-ins. tests/gpu has the real thing."""

import json
import os
import platform
from pathlib import Path

import pytest

from support import BUILD, ZONETOP, Program, Terminal, Viewer, by_name, counts, eventually, needs_cuda_headers
from support import record, zonetop

STAND_INS = BUILD / "tests/stand-ins"
LAUNCHER = BUILD / "tests/launcher"

needs_hooks = [needs_cuda_headers, pytest.mark.skipif(platform.machine() != "x86_64", reason="no hooks here")]


def with_hooks(test):
    return needs_hooks[0](needs_hooks[1](test))


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STAND_INS))
    monkeypatch.setenv("GPU_COUNT", "3")
    monkeypatch.setenv("GPU_USER", str(os.getpid()))


@with_hooks
@pytest.mark.parametrize("scenario", ["threads", "vanish"])
@pytest.mark.parametrize("rate", ["auto", "1", "64"])
def test_light_counts_are_exact_however_the_program_ends(scenario, rate):
    result = record(LAUNCHER, scenario, 4000, settings=["gpu=light", f"gpu_sample={rate}"])
    assert counts(result) == {"common()": 12000, "rare": 4000, "launching": 4, "cuCtxSynchronize": 4}
    assert (result["lost"], result["open"]) == (0, [])
    assert all(kernel["estimated"] for kernel in result["kernels"])


@with_hooks
def test_a_program_started_on_its_own_is_traced_once_a_viewer_attaches(start):
    program = start(Program, LAUNCHER, "obey")
    viewer = start(Viewer, program.pid)
    eventually(lambda: program.order(4) or viewer.count("rare"))
    program.order(400)
    eventually(lambda: viewer.count("rare") > 100 and viewer.count("common()") == 3 * viewer.count("rare"))
    assert any(line["gpu_ns"] and line["gpu_estimated"] for line in viewer.zones("serve"))
    # Only its own card is shown, although NVML and CUDA number them differently.
    assert {line["index"] for line in eventually(lambda: viewer.lines("device"))} == {2}
    program.finish()


def light(*scenario):
    return record(LAUNCHER, *scenario, settings=["gpu=light"]) | {"alerts": zonetop("report", "a.zt").stderr}


@with_hooks
def test_a_stream_for_each_request_is_counted_and_never_used_once_destroyed():
    result = light("requests", 1500)
    assert (counts(result), result["open"], result["alerts"]) == ({"request": 120000}, [], "")
    queues = by_name(result["queues"])
    assert (len(queues), queues["GPU0 rest"]["count"]) == (257, 120000 - 256 * 20)


@with_hooks
@pytest.mark.parametrize("milliseconds", [0, 2500])
def test_work_on_streams_that_cannot_be_asked_is_not_taken_for_hung(milliseconds):
    result = light("unasked", milliseconds)
    assert (counts(result), result["open"], result["alerts"]) == ({"own": 20000, "request": 20}, [], "")


@with_hooks
@pytest.mark.parametrize("blocking", [False, True])
def test_a_hang_on_such_a_stream_is_named(monkeypatch, blocking):
    if blocking:
        monkeypatch.setenv("CUDA_LAUNCH_BLOCKING", "1")
    result = light("hang", 3000)
    assert "finish for 2 s; unfinished on GPU0 s8: varied" in result["alerts"]
    assert (counts(result)["varied"], result["verdicts"][0]["bound"]) == (20001, "gpu")


@with_hooks
@pytest.mark.parametrize("blocking", [False, True])
def test_a_context_may_be_destroyed_after_a_fault(monkeypatch, blocking):
    if blocking:
        monkeypatch.setenv("CUDA_LAUNCH_BLOCKING", "1")
    alerts = light("fault", 5000)["alerts"]
    assert "GPU fault" in alerts and "bad, launched by main" in alerts
    assert alerts.endswith("s7: bad, launched by main\n") == blocking


@with_hooks
def test_threads_that_share_a_stream_get_no_more_time_than_passed():
    result = light("share", 200)
    (kernel,) = result["kernels"]
    assert kernel["count"] == 800 and kernel["total_ns"] <= result["duration_ns"]


@with_hooks
def test_names_and_memory_end_with_their_context_and_mapped_memory_stays():
    result = light("renew", 5000)
    assert {row["name"]: row["count"] for row in result["kernels"]} == {"first": 10, "second": 5}
    (plot,) = result["plots"]
    assert (plot["max"], plot["last"]) == (5000, 100)


@with_hooks
def test_time_with_tracing_off_is_no_step(start):
    program = start(Program, ZONETOP, "exec", "--", LAUNCHER, "steps")
    viewer = start(Viewer, program.pid)
    eventually(lambda: viewer.lines("frame"))
    zonetop("set", program.pid, "gpu=off")
    seen = len(viewer.lines("status"))
    eventually(lambda: len(viewer.lines("status")) > seen + 50)
    paused, seen = 50 * 0.05e9, len(viewer.lines("frame"))
    zonetop("set", program.pid, "gpu=light")
    eventually(lambda: len(viewer.lines("frame")) > seen + 5)
    assert max(line["max_ns"] or 0 for line in viewer.lines("frame")) < 0.8 * paused


@with_hooks
def test_a_program_started_on_its_own_leaves_another_injected_tool_alone(start, monkeypatch):
    monkeypatch.setenv("CUDA_INJECTION64_PATH", "/their/tool.so")
    program = start(Program, LAUNCHER, "obey")
    viewer = start(Viewer, program.pid)
    (alert,) = eventually(lambda: [line for line in viewer.lines("alert") if "Xid" not in line["text"]])
    assert alert["text"].endswith("GPU tracing stepped aside for /their/tool.so")
    assert "libzonetop-cuda" not in Path(f"/proc/{program.pid}/maps").read_text()


@needs_cuda_headers
def test_an_unsupported_driver_is_named_and_zones_go_on(monkeypatch):
    monkeypatch.setenv("DRIVER_VERSION", "11080")
    assert counts(record(LAUNCHER, "threads", 10)) == {"launching": 4}
    assert "the driver is for CUDA 11.8, and 12 or later is needed" in zonetop("report", "a.zt").stderr


@with_hooks
def test_an_unsupported_cupti_is_named_and_light_tracing_goes_on(monkeypatch):
    assert counts(record("sh", "-c", f"LD_PRELOAD={STAND_INS}/libcupti.so.14 exec {LAUNCHER} threads 8"))["rare"] == 8
    assert "CUPTI, version 140001, is not from CUDA 12 or 13" in zonetop("report", "a.zt").stderr


def test_another_injected_tool_is_left_alone():
    done = zonetop("run", "--", "env", "CUDA_INJECTION64_PATH=/their/tool.so", "printenv", "CUDA_INJECTION64_PATH")
    assert "GPU tracing stepped aside for /their/tool.so" in done.stdout
    assert "/their/tool.so\n" in done.stderr


def test_devices_are_listed_with_nothing_profiled(start):
    viewer = start(Viewer)
    (alert,) = eventually(lambda: viewer.lines("alert"))
    assert alert["text"].endswith("reported Xid error 79")
    eventually(lambda: any(line["xid_errors"] for line in viewer.lines("device")))
    first, second = ({line["index"]: line for line in viewer.lines("device")}[index] for index in (0, 1))
    known = {
        "utilisation": 0.37,
        "power_w": 412,
        "pcie_sent": 1024,
        "pcie_received": 2048,
        "throttle": "power cap, heat",
    }
    assert {key: first[key] for key in known} == known
    assert {key: second[key] for key in known} == dict.fromkeys(known)
    assert (first["memory_used"], first["memory_total"], first["temperature_c"]) == (0, 80 << 30, None)
    assert f"(pid {os.getpid()}, 5 MiB)" in first["users"]
    assert (second["users"], second["last_xid"], first["last_xid"]) == ("", 79, None)


def test_a_job_that_uses_no_gpu_shows_none():
    lines = zonetop("run", "--format=jsonl", "-d0.1", "sleep", "0.5").stdout.splitlines()
    assert {json.loads(line)["type"] for line in lines} - {"thread"} == {"status"}


def test_a_pid_that_is_not_profiled_shows_its_device():
    errors = zonetop(os.getpid(), status=1).stderr
    assert "zonetop run -- COMMAND" in errors
    assert errors.count("utilisation=37.0%") == 1 and "\x1b" not in errors


@pytest.mark.parametrize("count", [1, 16])
def test_the_screen_shows_devices_and_their_users(start, count):
    terminal = start(Terminal, size=(80, 24), environment=[f"GPU_COUNT={count}"])
    terminal.expect(
        "Card \\x1b[2J0", "37.0%", "throttled: power cap, heat", f"pid {os.getpid()}", "No profiled process"
    )
    terminal.press("4", "<").expect(f"Card \\x1b[2J{count - 1}")
    for size in (40, 10), (41, 13), (200, 60), (80, 24):
        terminal.tmux("resize-window", "-x", size[0], "-y", size[1])
        terminal.expect("GPUs")
