"""Finding processes, attaching, and viewers that come, stall and go."""

import fcntl
import os
import re
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
import zmq

import capture
from support import (
    BUILD,
    EVENTS,
    LIVES,
    ZONETOP,
    Program,
    Viewer,
    counts,
    eventually,
    listed,
    publishers,
    report,
    run,
    settings,
    words,
    zonetop,
)

# Makes each call of the "obey" scenario two events and some nine bytes, so that socket queues fill.
EVERY_CALL = {"ZONETOP_ZONES": "all", "ZONETOP_OVERFLOW": "wait"}
NOISY = 1


@pytest.fixture(params=["thread", "process"])
def launch(request, start):
    """Starts a scenario with its publisher in one or the other place."""
    prefix = [ZONETOP, "exec"] if request.param == "process" else []
    return lambda *command, **options: start(Program, *prefix, *command, **options)


def test_late_attach_and_reattach(start, launch):
    program = launch(EVENTS, "obey")
    for _ in range(3):
        program.order(777)
        viewer = start(Viewer, program.pid)
        program.order(1000)
        viewer.await_count("call", 1000)
        viewer.kill()
        eventually(lambda: listed()[0]["state"] == "running")
    program.finish()


def test_several_viewers_and_the_last_events(start, launch):
    program = launch(EVENTS, "obey")
    first = start(Viewer, program.pid)
    program.order(10)
    first.await_count("call", 10)
    later = [start(Viewer, "events"), start(Viewer)]
    program.send(5)
    program.finish()
    assert (first.wait(), later[0].wait()) == (0, 0)
    later[1].await_count("call", 5)
    assert (first.count("call"), later[0].count("call")) == (15, 5)
    assert first.lines("status")[-1]["state"] == "ended"
    assert [line["text"] for line in first.lines("message")] == ["did 10", "did 5"]


def test_a_stalled_viewer_loses_only_its_own_events_and_knows(start, launch):
    program = launch(EVENTS, "obey", NOISY, env=os.environ | EVERY_CALL)
    stalled, attentive = start(Viewer, program.pid), start(Viewer, program.pid)
    stalled.send_signal(signal.SIGSTOP)
    calls = 12_000_000
    program.order(calls)
    attentive.await_count("call", calls)
    stalled.send_signal(signal.SIGCONT)
    stalled.await_count("call", calls)
    eventually(lambda: stalled.events() + stalled.lost() == attentive.events() >= 2 * calls + 1)
    assert attentive.lost() == 0 < stalled.lost()
    assert any(line["estimated"] for line in stalled.zones("call"))


def test_attaching_to_a_hung_program_shows_where_it_is(start, launch):
    program = launch(EVENTS, "obey")
    viewer = start(Viewer, program.pid)
    where = [{"thread": "main", "name": "serve", "kind": "cpu"}]
    eventually(lambda: viewer.lines("status")[-1]["open"] == where and viewer.zones("serve"))
    assert viewer.count("serve") == 0 < viewer.zones("serve")[-1]["total_ns"]


def test_a_stopped_program_is_read_from_outside(start):
    program = start(Program, EVENTS, "obey")
    program.send_signal(signal.SIGSTOP)
    viewer = start(Viewer, program.pid)
    eventually(lambda: viewer.lines("status")[-1]["open"])
    program.send_signal(signal.SIGCONT)
    program.order(3)
    viewer.await_count("call", 3)


def test_a_killed_publisher_is_replaced(start):
    program = start(Program, ZONETOP, "exec", EVENTS, "obey")
    viewer = start(Viewer, program.pid)
    program.order(3)
    viewer.await_count("call", 3)
    (old,) = publishers()
    os.kill(old, signal.SIGKILL)
    eventually(lambda: set(publishers()) - {old})
    seen = len(viewer.lines("status"))
    eventually(lambda: any(line["open"] and line["state"] == "running" for line in viewer.lines("status")[seen + 4 :]))
    program.order(4)
    viewer.await_count("call", 7)


def test_a_program_stops_recording_when_its_publisher_and_viewer_are_killed(start):
    program = start(Program, ZONETOP, "exec", "--set=zones=all", "--set=overflow=wait", EVENTS, "obey")
    viewer = start(Viewer, program.pid)
    viewer.send_signal(signal.SIGSTOP)
    os.kill(*publishers(), signal.SIGKILL)
    program.order(3_000_000)
    assert listed()[0]["state"] == "running"


def test_a_forked_child_can_be_watched(start):
    program = start(Program, LIVES, "forked_server")
    (child,) = {row["pid"] for row in listed()} - {program.pid}
    viewer = start(Viewer, child)
    program.order(9)
    viewer.await_count("call", 9)
    program.finish()


@pytest.mark.parametrize("program", [LIVES, BUILD / "tests/lives-static"], ids=["shared", "static"])
def test_the_program_may_do_as_it_likes_with_its_descriptors(start, program):
    program = start(Program, program, "hostile")
    for _ in range(2):
        viewer = start(Viewer, program.pid)
        program.order(100)
        viewer.await_count("call", 100)
        viewer.kill()
    program.finish()


def test_main_may_leave_by_pthread_exit(start):
    program = start(Program, LIVES, "main_leaves")
    viewer = start(Viewer, program.pid)
    program.order(2)
    viewer.await_count("call", 2)
    assert program.finish() == "left in the buffer\n"


def test_zones_inside_the_programs_allocator(start, launch):
    program = launch(BUILD / "tests/allocator", "contend")
    viewer = start(Viewer, program.pid)
    program.order(0)
    viewer.await_count("refill", 1)
    program.finish()


def test_the_program_may_enter_a_user_namespace(start):
    if run("unshare", "-U", "true", status=None).returncode:
        pytest.skip("no user namespaces here")
    program = start(Program, LIVES, "new_namespace")
    start(Viewer, program.pid).kill()
    program.order(0)
    viewer = start(Viewer, program.pid)
    program.order(8)
    viewer.await_count("call", 8)


def test_a_job_that_becomes_a_daemon_is_followed(start):
    program = start(Program, ZONETOP, "exec", LIVES, "daemonise")
    viewer = start(Viewer, program.pid)
    program.send(0)
    assert (viewer.wait(), viewer.count("serve")) == (0, 7)


def test_counts_of_processes_that_ended_while_a_viewer_was_stalled(start):
    program = start(Program, ZONETOP, "exec", "--set=zones=all", "--set=overflow=wait", LIVES, "brood", 400)
    viewer = start(Viewer, program.pid)
    viewer.send_signal(signal.SIGSTOP)
    program.order(0)
    viewer.send_signal(signal.SIGCONT)
    program.finish()
    assert (viewer.wait(), viewer.count("child")) == (0, 400 * 30_000)
    assert viewer.lost() > 0


def test_a_program_that_ends_while_its_viewer_is_stalled(start):
    program = start(Program, EVENTS, "obey", NOISY, env=os.environ | EVERY_CALL | {"ZONETOP_SAMPLE_HZ": "0"})
    viewer = start(Viewer, program.pid)
    viewer.send_signal(signal.SIGSTOP)
    program.send(12_000_000)
    program.finish()
    viewer.send_signal(signal.SIGCONT)
    assert (viewer.wait(), viewer.count("call")) == (0, 12_000_000)
    assert viewer.events() + viewer.lost() == 24_000_001


def test_a_purged_folder_is_rebuilt(start, launch, folder):
    program = launch(EVENTS, "obey")
    settings(program.pid)
    shutil.rmtree(folder, ignore_errors=True)
    eventually(listed)
    viewer = start(Viewer, program.pid)
    program.order(6)
    viewer.await_count("call", 6)


def test_a_long_relative_folder(start, monkeypatch):
    monkeypatch.setenv("ZONETOP_DIR", "d" * 200)
    program = start(Program, EVENTS, "obey")
    viewer = start(Viewer, program.pid)
    program.order(1)
    viewer.await_count("call", 1)


def test_nothing_listens_on_a_network_or_is_open_to_others(start, launch, folder):
    program = launch(EVENTS, "obey")
    viewer = start(Viewer, program.pid)
    pids = [program.pid, viewer.pid, *publishers()]
    links = [os.readlink(link) for pid in pids for link in Path(f"/proc/{pid}/task").glob("*/fd/*") if link.exists()]
    sockets = set(re.findall(r"socket:\[(\d+)", " ".join(links)))
    assert sockets and sockets <= {line.split()[6] for line in open("/proc/net/unix")}
    assert all(file.stat().st_mode & 0o077 == 0 for file in folder.iterdir())


def test_recording_a_running_program(start):
    program = start(Program, EVENTS, "obey")
    recorder = start(subprocess.Popen, words([ZONETOP, "record", "-o", "a.zt", program.pid]))
    eventually(lambda: listed()[0]["state"] == "watched")
    assert settings(program.pid)["zones"] == "auto"
    program.order(50)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 0
    result = report("a.zt")
    assert (counts(result)["call"], result["complete"]) == (50, False)
    assert "cut short" in result["incomplete_because"]


@pytest.mark.parametrize("command", [[], ["set"], ["record", "-o", "a.zt"]])
def test_a_missing_target_is_explained(command, folder):
    assert str(folder) in zonetop(*command, "nobody", status=1).stderr
    assert "no process has pid" in zonetop(*command, 2**22 + 1, status=1).stderr
    assert "zonetop run" in zonetop(*command, os.getpid(), status=1).stderr
    assert not Path("a.zt").exists()


def test_an_empty_list_says_where_it_looked(folder):
    assert str(folder) in zonetop("ls").stderr
    assert str(folder) in zonetop("-n", 1, "-d", 0.01).stderr


def test_a_client_of_another_layout_is_named(start, folder):
    program = start(Program, EVENTS, "obey")
    program.send_signal(signal.SIGSTOP)
    with open(next(folder.glob("*.map")), "r+b") as mapping:
        card = mapping.read(128)
        version = zonetop("--version").stdout.split()[1]
        mapping.seek(0)
        mapping.write(card[:8] + struct.pack("<I", 99) + card[12:].replace(version.encode(), b"7.7.7"))
    error = zonetop("set", program.pid, status=1).stderr
    assert "7.7.7" in error and version in error


@pytest.mark.parametrize(
    "version, damage, cause",
    [
        (1, lambda batch: batch[:32] + b"\xff" * (len(batch) - 32), "LZ4"),
        (1, lambda batch: batch[:-1], "size"),
        (9, bytes, "protocol 9"),
    ],
)
def test_a_malformed_message_is_named_and_the_rest_is_shown(start, folder, version, damage, cause):
    program = start(Program, EVENTS, "obey")
    job = next(folder.glob("*.map")).name[:16]
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket, open(folder / f"{job}.lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1)
        socket.linger, socket.rcvtimeo = 0, 60_000
        socket.bind(f"ipc://{folder}/{job}.events")

        def send(topic, number, batch, version=1):
            socket.send(struct.pack("<9sBHIQQ", topic, 1, version, 0, number, 0) + batch)

        viewer = start(subprocess.Popen, words([ZONETOP, "-d", 0.05, program.pid]), stdout=subprocess.PIPE, text=True)
        while not (topic := socket.recv()[1:]).startswith(b"V"):
            pass
        batch = capture.Batch(10**9).describe((capture.ZONE, "sound"))
        send(topic, 0, bytes(batch))
        send(b"B", 1, damage(bytes(batch)), version)
        assert cause in next(line for line in viewer.stdout if " alert " in line)
        send(b"B", 2, bytes(capture.Batch(10**9).record(capture.COUNT, 2, 41)))
        assert "count=41" in next(line for line in viewer.stdout if "name=sound" in line)
