"""The Flame view, in tmux."""

import re

import pytest

from support import PLAIN_STACKS, STACKS, Program, Terminal, record, settings


@pytest.fixture
def flame(start):
    record(PLAIN_STACKS, "threads", 400, settings=["sample_hz=1000"])
    terminal = start(Terminal, "view", "a.zt", size=(120, 40))
    terminal.expect("CAPTURE", "Top functions", "spin", "cruncher")
    terminal.press("5").expect("Flame graph: all threads running", "three_quarters", "one_quarter", "SWITCH/s")
    return terminal


def sample_count(screen):
    return int(re.search(r"(\d+) samples", screen)[1])


def test_a_search_gives_its_share_and_zooming_hides_the_rest(flame):
    screen = flame.press("/", *"one_q", "Enter").expect("in one_q", "stacks.c:")
    assert float(re.search(r"([\d.]+)% in one_q", screen)[1]) == pytest.approx(25, abs=10)
    flame.press("Enter").expect("one_quarter", without=["three_quarters"])


def test_the_tables_go_top_down_and_bottom_up(flame):
    flame.press("v").expect("Top down", "crunch")
    rows = flame.press("v").expect("Bottom up", "▸ spin").split("\n")
    assert "spin" in rows[4]


def test_it_narrows_to_a_thread_and_shows_where_threads_wait(flame):
    everything = sample_count(flame.text())
    assert 0 < sample_count(flame.press(">").expect("cruncher running")) < everything / 2
    flame.press("Escape").expect("all threads running")
    flame.press("b").expect("all threads blocked", "doze", "usleep", without=["three_quarters"])


def test_it_narrows_to_a_time_range(start):
    record(PLAIN_STACKS, "reads", 500, settings=["sample_hz=1000"])
    terminal = start(Terminal, "view", "a.zt", size=(120, 40))
    terminal.expect("CAPTURE")
    everything = sample_count(terminal.press("5").expect("Flame graph", "split"))
    assert 0 < sample_count(terminal.press("z", "w", "w").expect(" from ", "samples"))
    terminal.press(*"dddddddddd").expect("split", without=["[kernel]", " read "])
    assert sample_count(terminal.text()) < 0.6 * everything
    terminal.press(*"aaaaaaaaaaaaaaaaaaaa").expect(" from 0 ns", without=["split"])


def test_it_is_live_and_the_keys_change_the_rate(start):
    program = start(Program, STACKS, "orders")
    terminal = start(Terminal, program.pid, size=(120, 30))
    terminal.expect("sample_hz ◂ 100")
    terminal.press("5", "+").expect("sample_hz ◂ 500")
    assert settings(program.pid)["sample_hz"] == "500"
    program.send(60000)
    terminal.expect("three_quarters", "one_quarter")
    terminal.press("-", "-").expect("sample_hz ◂ 0 ▸")
