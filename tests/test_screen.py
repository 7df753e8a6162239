"""The full-screen views, in tmux."""

import os
import re
import signal
from pathlib import Path

import pytest

from support import (
    EVENTS,
    LIVES,
    SOURCE,
    ZONETOP,
    Program,
    Terminal,
    counts,
    eventually,
    listed,
    publishers,
    record,
    report,
    run,
    running,
    settings,
)

# Leaves the program's pid where the test, and its clean-up, can find it.
NOTING_PID = ["sh", "-c", 'echo $$ >program.pid; exec "$@"', "-"]


def program_pid():
    return int(eventually(lambda: Path("program.pid").exists() and Path("program.pid").read_text()))


@pytest.fixture
def live(start):
    return lambda **options: start(Terminal, "run", "--", *NOTING_PID, EVENTS, "forever", 2000, **options)


@pytest.fixture
def viewing(start):
    record(EVENTS, "basic", 20)
    terminal = start(Terminal, "view", "a.zt")
    terminal.expect("CAPTURE")
    return terminal


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_overview(live, size):
    screen = live(size=size).expect(
        "LIVE",
        "events",
        "overhead",
        "lost 0",
        "ring",
        "lag",
        "Frames: frame",
        "Timeline",
        "main",
        "Top zones",
        "tick",
        "hot",
        "~",
        "Sampling",
        "auto, 1 site at 1/",
        "q Quit",
    )
    assert "budget" in screen and ("overflow" in screen or size[0] < 100)


def test_controls_change_settings_until_the_viewer_leaves(start):
    program = start(Program, EVENTS, "obey")
    terminal = start(Terminal, program.pid, size=(120, 30))
    terminal.expect("sample_hz ◂ 100 ▸")
    for keys, shown in [
        ("++", "sample_hz ◂ 1000"),
        ("c--", "zones ◂ 1/16 ▸"),
        ("c--", "gpu ◂ off ▸"),
        ("c+", "gpu_sample ◂ 1/64 ▸"),
        ("c+", "pc_sampling ◂ 1048576, not on ▸"),
        ("c+", "budget ◂ 2% ▸"),
        ("c-", "buffer ◂ 4M ▸"),
        ("c+", "overflow ◂ wait ▸"),
        ("c-", "frame ◂ mark ▸"),
    ]:
        terminal.press(*keys).expect(shown)
    changed = "zones=16 gpu=off gpu_sample=64 pc_sampling=1048576 budget=2 buffer=4M overflow=wait frame=mark"
    changed += " sample_hz=1000"
    assert set(changed.split()) < {f"{key}={value}" for key, value in settings(program.pid).items()}
    terminal.press("4", "F").expect("Full tracing would cost")
    assert settings(program.pid)["gpu"] == "off"
    terminal.press("F")
    eventually(lambda: settings(program.pid)["gpu"] == "full")
    terminal.press("q").expect("exit 0")
    eventually(lambda: settings(program.pid)["zones"] == "auto")


def test_a_nearly_full_ring_and_loss_are_flagged(start):
    program = start(Program, ZONETOP, "exec", "--set=buffer=64K", EVENTS, "obey")
    terminal = start(Terminal, program.pid)
    terminal.expect("LIVE", "lost 0")
    (publisher,) = publishers()
    os.kill(publisher, signal.SIGSTOP)
    program.order(100_000)
    os.kill(publisher, signal.SIGCONT)
    assert re.search(r"ring (9\d|100)%!", terminal.expect("%!", without=["lost 0"]))


def test_pause_freezes_the_screen(live):
    terminal = live()
    terminal.expect("LIVE", "hot")
    frozen = terminal.press("Space").expect("PAUSED")
    run("sleep", 1.2)
    assert terminal.text().split("─ Sampling")[0] == frozen.split("─ Sampling")[0]
    terminal.press("Space").expect("LIVE")


def test_timeline_search_details_and_zoom(viewing):
    viewing.press("2").expect("main", "worker", "loss", "frame", "stall")
    viewing.press("/", "stal", "Enter").expect("─ stall ─", "took 1", "inside outer", "events.c:")
    viewing.press("Up").expect("─ outer ─", "step 7, 1007.5")
    viewing.press(".").expect("step 8, 1008.5")
    viewing.press(",", ",").expect("step 6, 1006.5")
    viewing.press("f").expect("▏helper", without=["stall"])
    viewing.press(*"w" * 30).expect(" ns ")
    viewing.press("Escape").expect(without=["took"])
    viewing.press("z").expect("stall")
    viewing.press("/", "nothing", "Enter").expect("No call matches 'nothing'")


def test_timeline_pans(viewing):
    viewing.press("2", *"w" * 6, "Home").expect("┬ 0 ", "worker", without=["stall"])
    viewing.press(*"d" * 30).expect("stall", without=["┬ 0 "])
    viewing.press(*"a" * 31).expect("┬ 0 ")


def test_zones_sort_filter_and_details(viewing):
    def first_row():
        return viewing.text().splitlines()[4].split()[1]

    viewing.press("3").expect("Zones, whole run: 6", "SELF▾")
    assert first_row() == "stall"
    viewing.press("<", "<").expect("CALLS▾")
    assert first_row() == "work"
    viewing.press("I").expect("CALLS▴")
    assert first_row() == "stall"
    viewing.press("\\", "OUT", "Enter").expect("with OUT: 1")
    viewing.press("Enter").expect("20 calls", "events.c:", "Callers", "(top level)", "Callees", "helper", "█")
    viewing.press("Enter").expect("─ outer ─", "took")


def test_zones_window(live):
    terminal = live()
    terminal.press("3").expect("Zones, last")
    terminal.press("t").expect("Zones, whole run")


def test_frames_lead_to_the_slowest(viewing):
    screen = viewing.press("6").expect("Frames: frame", "epoch", "Slowest of the whole run")
    assert re.search(r"Slowest.*\n +1\d\d ms +frame 7 ", screen)
    viewing.press("Down", "Enter").expect("Timeline ─", "▏stall")
    viewing.press("6", ">").expect("Frames: epoch")


def test_log_and_help(viewing):
    viewing.press("0").expect("worker", "done on worker")
    viewing.press("\\", "absent", "Enter").expect("Log, with absent", without=["done on"])
    viewing.press("?").expect("Keys", "zoom the timeline")
    viewing.press("End").expect("Reading the screen")
    viewing.press("q").expect("Log, with absent")
    viewing.press("q").expect("exit 0")


def test_kernels_and_queue_depth(start):
    terminal = start(Terminal, "view", SOURCE / "tests/data/backlog-v1.zt", size=(120, 30))
    terminal.expect("GPU0 s7", "spin<1>", "H100", "max 50", "busy")
    terminal.press("/", "spin", "Enter").expect("took 20.0 ms", "queued", "void demo::spin<1>(long)")


def test_a_cut_capture_is_flagged(start):
    record(EVENTS, "basic", 20)
    data = Path("a.zt").read_bytes()
    Path("a.zt").write_bytes(data[:-30])
    start(Terminal, "view", "a.zt").expect("INCOMPLETE", "cut short", "stall")


def test_output_reaches_the_log_and_a_lasting_file(start):
    terminal = start(Terminal, "run", "--", *NOTING_PID, LIVES, "chatty", size=(200, 30))
    terminal.expect("LIVE")
    terminal.press("0").expect("first line", "progress 100%", without=["progress 75%", "[1;32m"])
    terminal.press("q").expect("still running")
    screen = terminal.press("s").expect("ended with status 143", "first line", "exit 143")
    assert b"progress 75%" in Path(re.search(r"output is in (\S+)", screen)[1]).read_bytes()


def test_piped_stdin_passes_and_the_view_outlasts_the_program(start):
    terminal = start(Terminal, "run", "--output", "out", "--", "sh", "-c", "cat; exit 5", before="echo piped |")
    terminal.expect("ENDED, status 5")
    terminal.press("q").expect("piped", "output is in out", "exit 5")


def test_leaving_the_program_running(live):
    terminal = live()
    terminal.expect("LIVE")
    terminal.press("C-c").expect("still running")
    terminal.press("Escape").expect("q Quit")
    terminal.press("q", "l").expect(f"zonetop {program_pid()}", "exit 0")
    assert running(program_pid())


@pytest.mark.parametrize("before", ["", "trap '' HUP;"])
def test_a_dropped_terminal_ends_the_viewer_only(live, before):
    terminal = live(before=before)
    terminal.expect("LIVE")
    viewer = int(run("ps", "-o", "ppid=", "-p", program_pid()).stdout)
    shell = terminal.tmux("display", "-p", "#{pane_pid}")
    Path("shell.pid").write_text(shell)
    terminal.kill()
    eventually(lambda: not running(viewer))
    eventually(lambda: [row["state"] for row in listed()] == ["running"])


def test_recording_from_the_view(live):
    terminal = live()
    terminal.expect("hot")
    terminal.press("r").expect("REC", "KiB")
    terminal.press("r").expect("wrote zonetop-")
    (made,) = Path().glob("zonetop-*.zt")
    assert counts(report(made))["hot"] > 0


def test_every_view_at_every_size(live):
    terminal = live()
    terminal.expect("hot")
    terminal.press("3", "Enter", "2", "Enter")
    for width, height in [(1, 1), (2, 40), (39, 9), (40, 10), (41, 13), (57, 11), (71, 19), (300, 12), (250, 70)]:
        terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.press(*"123460?")
        if width == 39:
            terminal.expect("Too small", "40x10")
    terminal.press("1").expect("Top zones", "tick")


@pytest.mark.parametrize("environment", [["LC_ALL=C"], ["TERM=vt100"], ["TERM=linux"]])
def test_ascii_fallback(live, environment):
    assert live(environment=environment).expect("Top zones", "tick", "SELFv").isascii()


def test_no_color(live):
    colours = r"\x1b\[(\d+;)*[34][0-8]"
    for environment, coloured in [([], True), (["NO_COLOR=1"], False)]:
        terminal = live(environment=environment)
        terminal.expect("tick")
        assert bool(re.search(colours, terminal.text("-e"))) == coloured
        terminal.press("q", "s").expect("exit 143")


@pytest.mark.parametrize("term", ["dumb", "no-such-terminal", ""])
def test_plain_text_is_the_last_resort(start, term):
    start(Terminal, "run", EVENTS, "basic", 2, environment=[f"TERM={term}"], size=(200, 30)).expect(
        "name=outer", "exit 0"
    )


def test_awkward_names_do_not_reach_the_terminal(start):
    record(EVENTS, "echo", input="\033]0;title\007\033[2Jred\n漢字かな\n")
    screen = start(Terminal, "view", "a.zt").press("3").expect("\\x1b]0;title\\x07", "漢字かな")
    assert len({line.replace("漢字かな", "12345678").index("%") for line in screen.splitlines()[4:6]}) == 1


def test_an_empty_view_says_what_to_do(start, folder):
    terminal = start(Terminal)
    terminal.expect("WAITING", str(folder), "zonetop run")
    start(Program, ZONETOP, "exec", "sh", "-c", "echo ready; read line")
    terminal.expect("LIVE", "ZT_ZONE")
    terminal.press("6").expect("ZT_FRAME")
