"""Locks, through the macros and through --locks."""

import errno

import pytest

from support import BUILD, Program, Terminal, Viewer, by_name, eventually, record, run, zonetop

LOCKS = BUILD / "tests/locks"
PLAIN = BUILD / "tests/locks-plain"
each_way = pytest.mark.parametrize(
    "program, flags", [(LOCKS, []), (PLAIN, ["--locks"]), (LOCKS, ["--locks"])], ids=["macros", "preload", "both"]
)


def blocks(rows):
    return [(row["name"], row["waiter"], row["holder"], row["count"], row["state"]) for row in rows]


@each_way
def test_waits_and_holds_are_counted_and_blamed(program, flags):
    result = record(program, "contend", 20, flags=flags)
    ledger = by_name(result["locks"])["ledger"]
    assert (ledger["count"], ledger["contended"]) == (40, 20)
    least, most = (0.99 * int(figure) for figure in result["stdout"].split())
    assert least < ledger["wait_ns"] < 1.02 * most and least < ledger["hold_ns"] < 1.02 * most
    assert least / 20 < ledger["wait_max_ns"] < ledger["wait_ns"]
    assert blocks(result["blocks"]) == [("ledger", "victim", "hog", 20, "ended")]


@each_way
def test_a_reader_is_blamed_for_a_writers_wait(program, flags):
    (block,) = blocks(record(program, "share", flags=flags)["blocks"])
    assert block[1:] == ("writer", "reader", 1, "ended")


@each_way
def test_calls_return_what_they_would_and_a_condition_holds_nothing(program, flags):
    result = record(program, "results", flags=flags)
    *returned, awaited = map(int, result["stdout"].split())
    assert returned == [0, errno.EDEADLK, errno.EBUSY, 0, errno.EPERM, errno.ETIMEDOUT]
    journal = by_name(result["locks"])["journal"]
    assert journal["count"] == 2 and journal["hold_ns"] < awaited / 2


@each_way
def test_any_number_of_locks_are_all_counted(program, flags):
    result = record(program, "many", 100000, flags=flags)
    assert sum(row["count"] for row in result["locks"]) == 100000 and len(result["locks"]) < 600


def test_a_deadlock_from_before_the_viewer_came_is_shown_as_its_cycle(start):
    program = start(Program, LOCKS, "deadlock")
    viewer = start(Viewer, program.pid)
    text = eventually(lambda: viewer.lines("alert"))[0]["text"]
    assert "deadlock" in text
    assert "forwards waits for journal, which backwards holds" in text
    assert "backwards waits for ledger, which forwards holds" in text
    stuck = eventually(lambda: [line for line in viewer.lines("block") if line["state"] == "deadlock"])
    assert {(line["waiter"], line["holder"]) for line in stuck} == {
        ("forwards", "backwards"),
        ("backwards", "forwards"),
    }


def test_an_unmodified_programs_deadlock_is_on_the_screen(start):
    terminal = start(Terminal, "run", "--locks", "--", "sh", "-c", f"echo $$ >a.pid; exec {PLAIN} deadlock")
    terminal.expect("deadlock")
    terminal.press("8").expect("ledger", "journal", "forwards", "backwards", "deadlock")


def test_a_program_runs_the_same_with_every_wrapper():
    script = "seq 200000 | sort --parallel=2 -r | /usr/bin/python3 -c 'import sys; print(hash(len(sys.stdin.read())))'"
    assert record("sh", "-c", script, flags=["--locks", "--memory"])["stdout"] == run("sh", "-c", script).stdout


def test_locks_cannot_be_added_to_a_running_program():
    assert "--locks" in zonetop("--locks", "-b", "-n", 1, status=2).stderr
