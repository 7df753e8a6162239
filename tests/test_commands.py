"""The program's life and output under run, exec and record, and batch output."""

import csv
import io
import json
import os
import re
import resource
import signal
import subprocess
from datetime import datetime, timezone
from pathlib import Path

import pytest

from support import (
    EVENTS,
    LIVES,
    ZONETOP,
    Program,
    counts,
    eventually,
    listed,
    record,
    report,
    run,
    running,
    settings,
    words,
    zonetop,
)

LAUNCHERS = {"run": ["run", "--log", "log"], "record": ["record", "-f", "-o", "a.zt"], "exec": ["exec"]}
launchers = pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS.keys())


def jsonl(*arguments, **options):
    return [json.loads(line) for line in zonetop("run", "--format=jsonl", *arguments, **options).stdout.splitlines()]


@launchers
def test_streams_and_status_are_the_programs(launcher):
    done = zonetop(*launcher, "--", "sh", "-c", "cat; echo oops >&2; exit 7", input="in\n", status=7)
    assert (done.stdout, done.stderr) == ("in\n", "oops\n")
    zonetop(*launcher, "--", "sh", "-c", "kill -TERM $$", status=-15 if launcher == ["exec"] else 143)
    assert "cannot run no-such-program" in zonetop(*launcher, "--", "no-such-program", status=127).stderr
    zonetop(*launcher, "--", "/etc/passwd", status=126)


@launchers
def test_the_program_sees_nothing_of_ours(launcher):
    def ignore_some():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    def observe(*command):
        # The high signals include two that glibc keeps for its threads.
        return re.sub(r"\t\w{9}(?=\w{7})", "", run(*command, preexec_fn=ignore_some, status=None).stdout)

    for command in [
        ["grep", "-E", "^(Sig[BIC]|Threads)", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
        ["grep", "-c", "libzmq", "/proc/self/maps"],
    ]:
        assert observe(ZONETOP, *launcher, "--", *command) == observe(*command)


def test_an_existing_preload_is_kept(monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", "libm.so.6")
    assert zonetop("exec", "printenv", "LD_PRELOAD").stdout.startswith("libm.so.6:")


def test_exec_keeps_the_pid_and_lists_an_unmodified_program(start):
    program = start(Program, ZONETOP, "exec", "--set", "zones=4", "sh", "-c", "echo ready; read line")
    assert [(row["pid"], row["name"]) for row in listed()] == [(program.pid, "sh")]
    assert settings(program.pid)["zones"] == "4"


def test_a_setting_for_the_job_reaches_later_children(start):
    program = start(Program, ZONETOP, "exec", "sh", "-c", f"echo ready; read line; {EVENTS} obey; true")
    settings(program.pid, "budget=7")
    program.order(0)
    assert settings("events")["budget"] == "7"


@pytest.mark.parametrize("launcher", [LAUNCHERS["run"], LAUNCHERS["record"]], ids=["run", "record"])
def test_each_signal_reaches_the_program_once(start, launcher):
    wrapper = start(Program, ZONETOP, *launcher, "--", LIVES, "signals", start_new_session=True)
    for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
        for send in [os.killpg, os.kill]:
            send(wrapper.pid, number)
            assert int(wrapper.stdout.readline()) == number
            # Signals are passed on in order, so a second copy would come before this one.
            os.kill(wrapper.pid, signal.SIGUSR1)
            assert int(wrapper.stdout.readline()) == signal.SIGUSR1
    assert wrapper.finish() == ""


@pytest.mark.parametrize("launcher", [LAUNCHERS["run"], LAUNCHERS["record"]], ids=["run", "record"])
def test_the_program_outlives_a_killed_viewer(start, launcher):
    wrapper = start(Program, ZONETOP, *launcher, "--", EVENTS, "obey")
    wrapper.order(5)
    if "record" in launcher:
        eventually(lambda: counts(report("a.zt")).get("call") == 5)
    wrapper.kill()
    wrapper.order(5_000_000)
    eventually(lambda: listed()[0]["state"] == "running")
    if "record" in launcher:
        assert "cut short" in report("a.zt")["incomplete_because"]


def test_stdout_goes_to_stderr_with_one_notice():
    done = zonetop("run", "--", "echo", "hello")
    assert "hello" not in done.stdout and " status " in done.stdout
    assert done.stderr.count("zonetop:") == 1 and done.stderr.endswith("hello\n")
    zonetop("run", "--output", "out", "--", "sh", "-c", "echo one; echo two >&2")
    assert Path("out").read_text() == "one\ntwo\n"


def test_a_count_ends_only_the_watching():
    done = zonetop("run", "-n", 2, "-d", 0.05, "--only=status", "--", "sh", "-c", "sleep 1; exit 3", status=3)
    assert len(done.stdout.splitlines()) == 2


def test_a_closed_pipe_ends_only_the_watching(start):
    done = run("bash", "-c", f"{ZONETOP} run -d 0.05 sh -c 'sleep 1; exit 3' | head -1; echo ${{PIPESTATUS[0]}}")
    assert done.stdout.splitlines()[1:] == ["3"]
    program = start(Program, EVENTS, "obey")
    done = run("bash", "-c", f"set -o pipefail; {ZONETOP} -d 0.05 {program.pid} | head -1")
    assert (len(done.stdout.splitlines()), done.stderr) == (1, "")


def test_a_stalled_pipe_does_not_hold_up_the_end(start):
    command = words([ZONETOP, "run", "--format=jsonl", EVENTS, "many_names", 5000])
    wrapper = start(subprocess.Popen, command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert wrapper.wait(60) == 0
    assert "stalled" in wrapper.stderr.read()


def test_a_large_interval_gets_through_a_pipe():
    job = f"for i in 1 2; do {EVENTS} many_names 50000; done"
    assert len(jsonl("-d", 600, "--only=zone", "--max-memory=1G", "sh", "-c", job)) == 100_000


def test_a_full_disk_ends_only_the_watching():
    done = zonetop("run", "--log", "/dev/full", "-d", 0.05, "sh", "-c", "sleep 0.3; exit 4", status=4)
    assert "No space left" in done.stderr

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    done = zonetop("record", "-o", "a.zt", "--", EVENTS, "obey", input="3000000\n", preexec_fn=small_files)
    assert "File too large" in done.stderr and done.stdout == "ready\nready\n"
    assert 0 < counts(report("a.zt"))["call"] < 3_000_000


def test_a_daemon_is_not_waited_for(start):
    done = zonetop("record", "-o", "a.zt", "--", "sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $! >daemon.pid")
    assert "left processes running" in done.stderr and running(int(Path("daemon.pid").read_text()))


def test_record_replaces_only_with_force_and_fills_placeholders(monkeypatch):
    Path("a.zt").write_text("precious")
    assert "--force" in zonetop("record", "-o", "a.zt", "--", "true", status=1).stderr
    zonetop("record", "--force", "-o", "a.zt", "--", "no-such-program", status=127)
    assert Path("a.zt").read_text() == "precious"
    monkeypatch.setenv("RANK", "3")
    monkeypatch.setenv("SLURM_JOB_ID", "77")
    zonetop("record", "-o", "x-{job}-{rank}-{host}-{pid}-{time}.zt", "--", "true")
    (made,) = Path().glob("x-*")
    assert re.fullmatch(rf"x-77-3-{os.uname().nodename}-\d+-\d{{8}}-\d{{6}}\.zt", made.name)
    assert [process["name"] for process in report(made)["processes"]] == ["true"]


def test_jsonl_intervals_add_up():
    lines = jsonl("-d", 0.02, "--set=zones=all", EVENTS, "basic", 100)
    for line in lines:
        age = datetime.now(timezone.utc) - datetime.strptime(line["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
        assert abs(age.total_seconds()) < 3600 and line["host"] == os.uname().nodename and "pid" in line
    assert {line["type"] for line in lines} - {"sample", "thread"} == {"status", "zone", "frame", "plot", "message"}
    outer = [line for line in lines if line["type"] == "zone" and line["name"] == "outer"]
    assert len(outer) > 1 and sum(line["count"] for line in outer) == 100
    assert set(record(EVENTS, "basic", 1)["zones"][0]) <= set(outer[0])


def test_narrowing():
    names = [line["name"] for line in jsonl("-d", 60, "--only=zone", "--top=2", EVENTS, "basic", 10)]
    assert names[0] == "stall" and len(names) == 2
    assert {line["name"] for line in jsonl("--only=zone,frame", "--filter=EP", EVENTS, "basic", 10)} == {"epoch"}
    text = zonetop("run", "-d", 60, EVENTS, "many_names", 50).stdout.splitlines()
    assert [line.split()[1] for line in text] == ["status"] + ["zone"] * 10


def test_csv_holds_one_type_and_one_heading():
    for _ in range(2):
        zonetop("run", "--log", "log", "--format=csv", EVENTS, "basic", 4)
    assert sum(int(row["count"]) for row in csv.DictReader(open("log")) if row["name"] == "outer") == 8
    (row,) = csv.DictReader(io.StringIO(zonetop("run", "--format=csv", "--only=message", EVENTS, "basic", 1).stdout))
    assert (row["thread"], row["text"]) == ("worker", "done on worker")


NAMES = ['a "quoted", name', "two|lines", "\033[31mred\007", "=1+1", "漢字かな", "bad \udcff byte", "\u009b2J", "T<" * 2000]


def test_awkward_names_stay_text():
    feed = "".join(name + "\n" for name in NAMES)
    expected = {name.replace("|", "\n").replace("\udcff", "\ufffd") for name in NAMES}
    result = record(EVENTS, "echo", input=feed)
    assert set(counts(result)) == {message["text"] for message in result["messages"]} == expected
    assert {plot["last"] for plot in result["plots"]} == {None}

    everything = "--only=status,zone,plot,message"
    outputs = [zonetop("report", f"--format={form}", "a.zt").stdout for form in ["text", "csv", "json"]]
    outputs += [
        zonetop("run", f"--format={form}", everything, EVENTS, "echo", input=feed).stdout for form in ["text", "jsonl"]
    ]
    assert not any(re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\udc80-\udcff]", output) for output in outputs)
    cells = {row["name"] for row in csv.DictReader(io.StringIO(outputs[1]))}
    assert {'a "quoted", name', "two\nlines", "'=1+1", "漢字かな", NAMES[-1]} <= cells
    columns = {line.replace("漢字かな", "12345678").index(" cpu ") for line in outputs[0].splitlines() if " cpu " in line}
    assert len(columns) == 1


def test_overlong_text_is_cut_at_the_limit():
    result = record(EVENTS, "echo", input="x" * 30000 + "\n")
    assert counts(result) == {"x" * 16384: 1}
    assert result["messages"][0]["text"] == "x" * 16381 + "..."


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--bogus"], "'--bogus'"),
        (["-d"], "needs a value"),
        (["-d", "soon"], "'soon'"),
        (["-n", "0"], "above 0"),
        (["--format=xml"], "'xml'"),
        (["--only=zones"], "'zones'"),
        (["--format=csv", "--only=zone,gpu"], "one record type"),
        (["--max-memory=1M"], "32M"),
        (["run"], "more arguments"),
        (["record", "--", "true"], "-o FILE"),
        (["ls", "x"], "'x'"),
        (["record", "-o", "{what}", "--", "true"], "placeholder"),
        (["record", "-o", "a", "1", "--", "true"], "not both"),
        (["report"], "more arguments"),
    ],
)
def test_usage_errors(arguments, cause):
    done = zonetop(*arguments, status=2)
    assert cause in done.stderr and done.stdout == ""


def test_a_duration_ends_the_recording_of_a_target(start):
    program = start(Program, EVENTS, "obey")
    zonetop("record", "-o", "a.zt", "--duration=0.2", program.pid)
    assert [zone["name"] for zone in report("a.zt")["open"]] == ["serve"]
    program.order(1)


def test_a_size_limit_ends_only_the_recording():
    done = zonetop("record", "-o", "a.zt", "--max-size=1M", "--", EVENTS, "obey", 1, input="30000000\n")
    assert done.stdout == "ready\nready\n" and "--max-size" in done.stderr
    assert 0 < counts(report("a.zt"))["call"] < 30_000_000 and 1 << 20 <= os.path.getsize("a.zt") < 8 << 20
