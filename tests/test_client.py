"""What the macros record, and how a program may start, fork and end."""

import os
import resource
import signal
import subprocess

import pytest

from support import BUILD, EVENTS, LIVES, SOURCE, Program, by_name, counts, listed, record, run


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_every_kind_of_event(clock, monkeypatch):
    monkeypatch.setenv("ZONETOP_CLOCK", clock)
    result = record(EVENTS, "basic", 20)
    assert counts(result) == {"outer": 20, "helper": 20, "odd": 10, "even": 10, "stall": 1, "work": 1000}
    assert (result["complete"], result["lost"], result["open"]) == (True, 0, [])
    assert {frame["name"]: frame["count"] for frame in result["frames"]} == {"frame": 20, "epoch": 4}
    (plot,) = result["plots"]
    assert (plot["name"], plot["count"], plot["last"], plot["max"]) == ("loss", 20, 0.05, 1)
    assert result["messages"] == [{"thread": "worker", "text": "done on worker"}]

    zones = by_name(result["zones"])
    assert not any(zone["estimated"] for zone in zones.values())
    stall = zones["stall"]
    assert stall["min_ns"] == stall["p50_ns"] == stall["max_ns"] == stall["total_ns"] >= 150e6
    inside = sum(zones[name]["total_ns"] for name in ["helper", "odd", "even", "stall"])
    assert zones["outer"]["self_ns"] == zones["outer"]["total_ns"] - inside
    assert zones["outer"]["total_ns"] <= result["duration_ns"]


@pytest.mark.parametrize("compiler", ["gcc -std=c11", "g++ -x c++ -std=c++11"])
@pytest.mark.parametrize("optimise", ["-O0", "-O3"])
def test_header_in_c_and_cxx(compiler, optimise):
    strict = [*compiler.split(), optimise, "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]
    source = [f"-I{SOURCE}/libclient/include", SOURCE / "tests/programs/portable.c"]
    run(*strict, *source, f"-L{BUILD}/lib", "-lzonetop", f"-Wl,-rpath,{BUILD}/lib", "-o", "on")
    expected = ["main", "scoped", "load", "first", "second"] + (["thrower", "caught"] if "++" in compiler else [])
    assert counts(record("./on")) == dict.fromkeys(expected, 1)
    run(*strict, *source, "-DZONETOP_DISABLE", "-o", "off")
    assert counts(record("./off")) == {}


@pytest.mark.parametrize("ending, status", [(0, 0), (1, 0), (2, 0), (3, 137), (4, 139)])
@pytest.mark.parametrize("program", [LIVES, BUILD / "tests/lives-static"], ids=["shared", "static"])
def test_a_brief_process_loses_nothing_however_it_ends(program, ending, status):
    result = record(program, "brief", ending, status=status)
    assert counts(result) == {"brief": 1000, "last": 1}
    assert [message["text"] for message in result["messages"]] == ["goodbye"]
    assert [(entry["thread"], entry["name"]) for entry in result["open"]] == [("main", "last")]
    assert (result["lost"], result["complete"], len(result["processes"])) == (0, status == 0, 1)


def test_forked_children_are_processes_of_their_own():
    result = record(LIVES, "forks", 40)
    assert counts(result) == {"forking": 40, "child": 400, "churn": int(result["stdout"])}
    assert len({process["pid"] for process in result["processes"]}) == 41
    assert result["lost"] == 0


def test_an_orphan_is_waited_for():
    result = record(LIVES, "orphan")
    assert (counts(result), result["complete"]) == ({"orphan": 5}, True)


def test_a_launcher_and_its_shells_stay_out_of_the_way():
    result = record("sh", "-c", f"for i in 1 2 3 4 5 6 7 8; do sh -c '{LIVES} brief 1; true' & done; wait")
    assert counts(result)["brief"] == 8000
    assert [process["name"] for process in result["processes"]] == ["lives"] * 8


def test_short_threads_reuse_rings(folder):
    result = record(LIVES, "short_threads", 20000)
    assert (counts(result), result["lost"]) == ({"short": 20000, "thread destructor": 20000}, 0)


def test_zones_before_and_after_main(monkeypatch):
    monkeypatch.setenv("EDGES", "1")
    found = counts(record(LIVES, "edges"))
    assert [found[name] for name in ["constructor", "atexit", "destructor"]] == [1, 1, 1]
    for _ in range(200):
        run(LIVES, "edges")


@pytest.mark.parametrize("program", [LIVES, BUILD / "tests/lives-static"], ids=["shared", "static"])
def test_an_unloaded_plugin_keeps_its_names_and_its_process(program, monkeypatch):
    monkeypatch.setenv("PLUGIN", str(BUILD / "tests/plugin.so"))
    result = record(program, "plugin")
    assert counts(result) == {"host": 1, "from the plugin": 1}
    assert len(result["processes"]) == 1


def test_recursion_counts_once_and_stops_at_the_depth_limit():
    result = record(EVENTS, "recurse", 10000)
    assert counts(result) == {"top": 1, "descend": 255, "(other)": 9745, "after": 1}
    zones = by_name(result["zones"])
    assert 20e6 <= zones["descend"]["total_ns"] <= zones["top"]["total_ns"]
    assert zones["(other)"]["total_ns"] is None


def test_unbalanced_zones_do_not_spoil_later_ones():
    result = record(EVENTS, "unbalanced")
    assert counts(result) == {"outer": 1000, "abandoned": 1000, "inner": 1000, "after": 1}
    assert result["open"] == []


def test_names_past_the_limit_count_as_other():
    found = counts(record(EVENTS, "many_names", 70000))
    assert (len(found), sum(found.values()), found["(other)"]) == (61439, 70000, 70000 - 61438)


def test_errno_is_kept_while_rings_grow_and_fill():
    result = record(EVENTS, "keeps_errno", 20000, settings=["buffer=64K"])
    assert (counts(result), result["lost"]) == ({"zone": 20000}, 0)


def test_an_unwatched_program_stays_small_and_leaves_nothing(start, folder):
    program = start(Program, EVENTS, "obey")
    program.order(3_000_000)
    assert sum(file.stat().st_blocks for file in folder.iterdir()) * 512 <= 128 << 10
    assert folder.stat().st_mode & 0o777 == 0o700
    assert "libzmq" not in open(f"/proc/{program.pid}/maps").read()
    assert sorted(os.listdir(f"/proc/{program.pid}/fd")) == ["0", "1", "2"]
    program.finish()
    assert os.listdir(folder) == ["ledger"]


def test_a_killed_program_is_listed_as_dead(start):
    program = start(Program, EVENTS, "obey")
    assert [(row["pid"], row["state"]) for row in listed()] == [(program.pid, "running")]
    program.send_signal(signal.SIGKILL)
    program.wait()
    assert [row["state"] for row in listed()] == ["dead"]


def test_closing_stdout_ends_the_pipe(start):
    program = start(subprocess.Popen, [LIVES, "closes_stdout"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert program.stdout.read() == b""
    assert program.poll() is None


@pytest.mark.parametrize(
    "limit, value", [(resource.RLIMIT_FSIZE, 0), (resource.RLIMIT_FSIZE, 8192), (resource.RLIMIT_NOFILE, 4)]
)
def test_tight_limits_do_not_harm_the_program(limit, value):
    done = run(EVENTS, "basic", 3, preexec_fn=lambda: resource.setrlimit(limit, (value, value)))
    assert done.stdout + done.stderr == ""


@pytest.mark.parametrize("fault", ["missing", "shared", "foreign"])
def test_an_unsafe_folder_is_left_alone(fault, folder, monkeypatch):
    folder.mkdir(mode=0o700)
    if fault == "missing":
        monkeypatch.setenv("ZONETOP_DIR", "/proc/nowhere")
    elif fault == "shared":
        folder.chmod(0o777)
    elif os.getuid() == 0:
        os.chown(folder, 12345, 12345)
    else:
        pytest.skip("only root can give a folder away")
    assert run(EVENTS, "basic", 3).stderr == ""
    assert os.listdir(folder) == []
    assert "cannot use the runtime folder" in run(BUILD / "bin/zonetop", "ls", status=1).stderr


@pytest.mark.parametrize("mebibytes, notice", [(24, "only counted"), (1, "not recorded at all")])
def test_a_small_filesystem_keeps_seven_eighths(folder, mebibytes, notice):
    if run("unshare", "-rm", "true", status=None).returncode:
        pytest.skip("no mount namespaces here")
    folder.mkdir()
    script = f"""
        mount -t tmpfs -o size={mebibytes}m,mode=700 none {folder} || exit
        {BUILD}/bin/zonetop record -o a.zt -- sh -c '
            for i in $(seq 40); do (echo 100000; sleep 3) | {EVENTS} obey >/dev/null & done
            sleep 2; du -sk {folder}; wait'
        {BUILD}/bin/zonetop report --format csv a.zt
    """
    done = run("unshare", "-rm", "sh", "-c", script)
    assert int(done.stdout.split()[0]) <= mebibytes * 1024 / 8
    assert notice in done.stderr
    assert ("\ncall,cpu,4000000," in done.stdout) == (notice == "only counted")


def test_the_program_keeps_its_address_space():
    def size(*prefix):
        return int(run(*prefix, "grep", "VmSize", "/proc/self/status").stdout.split()[1])

    assert size(BUILD / "bin/zonetop", "exec") - size() < 2048


def test_a_child_that_cannot_record_is_named():
    if os.getuid():
        pytest.skip("only root can change its user")
    assert "is not recorded" in run(BUILD / "bin/zonetop", "record", "-o", "a.zt", "--", LIVES, "drops_root").stderr
