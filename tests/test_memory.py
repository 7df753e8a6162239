"""Allocations, through the macros and through --memory."""

import pytest

from support import BUILD, Program, Terminal, Viewer, by_name, eventually, line_of, record

MEMORY = BUILD / "tests/memory"
PLAIN = BUILD / "tests/memory-plain"


def figures(row):
    return row["live_bytes"], row["live_count"], row["bytes"], row["count"]


def test_what_was_never_freed_is_listed_by_site():
    result = record(MEMORY, "leaks", 200000)
    (heap,) = result["pools"]
    assert figures(heap) == (200000 * 1000, 200000, 200000 * 4000, 400000)
    assert heap["peak_bytes"] == 200000 * 1000 + 3000 and not heap["estimated"]
    leak, churn = result["allocations"]
    assert leak["site"].endswith(line_of("memory.c", "the leaking line")) and leak["zone"] == "request"
    assert figures(leak) == (200000 * 1000, 200000, 200000 * 1000, 200000)
    assert figures(churn) == (0, 0, 200000 * 3000, 200000)


def test_each_pool_has_addresses_of_its_own():
    pools = by_name(record(MEMORY, "pools", 5000)["pools"])
    assert figures(pools["textures"]) == (0, 0, 500000, 5000) and pools["textures"]["peak_bytes"] == 500000
    assert figures(pools["meshes"]) == (35000, 5000, 35000, 5000)


def test_a_pool_can_be_emptied_at_once():
    pools = by_name(record(MEMORY, "arena", 100000)["pools"])
    assert figures(pools["arena"]) == (30, 3, 3000000, 300000) and pools["arena"]["peak_bytes"] == 30
    assert figures(pools["other"]) == (5, 1, 5, 1)


def test_a_free_on_another_thread_is_paired_in_order():
    (heap,) = record(MEMORY, "handover", 3000)["pools"]
    assert figures(heap) == (0, 0, 30000, 3000) and heap["peak_bytes"] == 10


def test_an_unmodified_programs_leak_is_estimated_and_has_its_stack():
    result = record(PLAIN, "leaks", 400000, flags=["--memory"])
    pool = by_name(result["pools"])["malloc"]
    assert pool["estimated"] and pool["live_bytes"] == pytest.approx(4e8, rel=0.25)
    assert pool["bytes"] == pytest.approx(16e8, rel=0.15)
    leak = result["allocations"][0]
    assert leak["estimated"] and leak["site"].startswith("leak ") and "leak;leaks;main" in leak["stack"]
    assert next(row for row in result["allocations"] if row["site"].startswith("churn "))["live_bytes"] == 0


def test_pythons_allocations_are_blamed_on_its_functions():
    script = "import os\ndef cache(): return [bytes(1 << 20) for _ in range(200)]\nkept = cache()\n"
    script += "import time; time.sleep(0.5); os._exit(0)"
    top = record("/usr/bin/python3", "-c", script, flags=["--memory"])["allocations"][0]
    assert "cache" in top["stack"] and top["live_bytes"] == pytest.approx(200 << 20, rel=0.15)


def test_a_viewer_that_came_late_says_so(start):
    program = start(Program, MEMORY, "orders")
    program.order(10)
    viewer = start(Viewer, program.pid)
    program.order(7)
    pool = eventually(lambda: [line for line in viewer.lines("pool") if line["count"] == 14])[0]
    assert pool["live_bytes"] == 7000 and pool["estimated"] and pool["note"]


def test_the_memory_view_shows_pools_and_sites(start):
    record(MEMORY, "leaks", 2048)
    terminal = start(Terminal, "view", "a.zt")
    terminal.expect("Overview")
    terminal.press("7").expect("heap", "1.95 MiB", line_of("memory.c", "the leaking line"))
