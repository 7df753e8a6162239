"""The Vulkan layer on lavapipe: what needs a window, a viewer, RenderDoc or a device that fails.

tests/gpu/test_vulkan_cases.py has what runs on any driver."""

import ctypes
import json
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from support import (
    BUILD,
    SOURCE,
    ZONETOP,
    Program,
    Terminal,
    Viewer,
    by_name,
    counts,
    eventually,
    record,
    report,
    run,
    settings,
    zonetop,
)

CASES = BUILD / "tests/gpu/vulkan_cases"
RENDERER = BUILD / "examples/renderer"
SPIRV_MAGIC = struct.pack("<I", 0x07230203)


@pytest.fixture
def validation(monkeypatch):
    monkeypatch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
    monkeypatch.setenv("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")


def imitating(**variables):
    """An environment with the test layer; see tests/vulkan/layer.h."""
    layers = ":".join([*filter(None, [os.environ.get("VK_INSTANCE_LAYERS")]), "VK_LAYER_ZONETOP_test"])
    return os.environ | {"VK_ADD_LAYER_PATH": str(BUILD / "tests/vulkan"), "VK_INSTANCE_LAYERS": layers} | variables


def events(frame):
    return json.loads(zonetop("report", "--format=json", f"--frame={frame}", "a.zt").stdout)


def timed(result):
    return {zone["name"]: zone["count"] for zone in result["zones"] if zone["kind"] == "gpu" and zone["total_ns"]}


def test_the_programs_layers_still_work_and_check_ours(validation):
    assert "SYNC-HAZARD" in record(CASES, "hazard")["stdout"]
    said = zonetop("exec", CASES, "old", env=os.environ | {"VK_LOADER_DEBUG": "layer"}).stderr
    stack = said.split("vkCreateDevice layer callstack")[1]
    assert stack.index("VK_LAYER_ZONETOP") < stack.index("VK_LAYER_KHRONOS_validation")


def test_a_script_may_set_the_loaders_variables():
    variables = ["VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d", "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation"]
    assert timed(record("env", *variables, CASES, "old"))["submission"] == 3
    assert timed(record("env", "ZONETOP_NO_VULKAN=1", CASES, "old")) == {}
    folders = zonetop(
        "exec", ZONETOP, "exec", "printenv", "XDG_CONFIG_DIRS", env=os.environ | {"XDG_CONFIG_DIRS": "/a"}
    )
    assert folders.stdout == f"/a:{BUILD}/lib/zonetop\n"


def test_ever_new_labels_leave_room_for_other_names():
    done = zonetop("record", "-o", "a.zt", "--set=breadcrumbs=off", "--", CASES, "numbered")
    found = counts(report("a.zt"))
    assert (found["steady"], found["vkCmdFillBuffer"]) == (70, 1) and "(other)" not in found
    assert found["(other labels)"] + sum(name.startswith("label ") for name in found) == 70000
    assert "too many names" in done.stderr


@pytest.fixture
def last_picture(start, monkeypatch):
    """Starts Xvfb. A window with no background lies under the others, and keeps what they last showed."""
    options = ["-displayfd", "1", "-nolisten", "tcp", "-nocursor", "-fbdir", ".", "-screen", "0", "640x640x24"]
    server = start(subprocess.Popen, ["Xvfb", *options], stdout=subprocess.PIPE, text=True)
    monkeypatch.setenv("DISPLAY", ":" + server.stdout.readline().strip())
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(None))

    def look():
        x11.XSync(display, False)
        return Path("Xvfb_screen0").read_bytes()[-640 * 640 * 4 :]

    zero = ctypes.c_long(0)
    root = ctypes.c_long(x11.XDefaultRootWindow(display))
    x11.XMapWindow(display, ctypes.c_long(x11.XCreateWindow(display, root, 0, 0, 640, 640, 0, 0, 1, zero, zero, zero)))
    look()
    yield look
    x11.XCloseDisplay(display)
    server.terminate()
    server.wait()


@pytest.mark.parametrize("mode", ["gpu=auto", "gpu=full", "gpu=light", "draws=on", "statistics=on"])
def test_vkcube(last_picture, validation, mode):
    alone = run("vkcube", "--c", 30).stdout
    picture = last_picture()
    run("vkcube", "--c", 10)
    assert last_picture() != picture
    result = record("vkcube", "--c", 30, settings=[mode])
    assert last_picture() == picture
    assert set(re.findall(r"\[ (\S+) \]", result["stdout"])) == set(re.findall(r"\[ (\S+) \]", alone))
    assert (result["commands"]["vkCmdDraw"], result["commands"]["vkCmdBeginRenderPass"], result["lost"]) == (30, 30, 0)
    assert [(frames["name"], frames["count"]) for frames in result["frames"]] == [("present", 30)]
    assert timed(result)["submission"] == 31
    assert mode == "gpu=light" or any(event["class"] == "pass" and event["time_ns"] for event in events(5)["events"])


def test_a_viewer_may_come_after_the_buffers_were_recorded(start):
    program = start(Program, ZONETOP, "exec", CASES, "obey")
    program.order(3)
    viewer = start(Viewer, "--set=gpu=full")
    eventually(lambda: settings(program.pid)["gpu"] == "full")
    eventually(lambda: program.order(1) or any(line["total_ns"] for line in viewer.zones("early")))
    eventually(lambda: all(line["total_ns"] for line in viewer.zones("ordered")[-1:] + viewer.zones("early pass")[-1:]))
    assert viewer.zones("ordered") and viewer.lost() == 0
    assert json.loads(program.finish())["commands"]["vkCmdDispatch"] > 3


def test_an_engines_own_zones(validation):
    result = record(BUILD / "tests/vulkan/zones", input="4\n")
    assert "Validation" not in result["stdout"]
    assert {"world": 4, "shadows": 4, "cascade": 12}.items() <= timed(result).items()
    zones = by_name(result["zones"])
    assert zones["render"]["gpu_ns"] == zones["submission"]["total_ns"]
    labels = [(event["depth"], event["name"]) for event in events(2)["events"] if event["class"] == "label"]
    assert labels == [(2, "world"), (3, "shadows")] + [(5, "cascade")] * 3


def test_an_engine_that_was_started_on_its_own(start):
    program = start(Program, BUILD / "tests/vulkan/zones")
    viewer = start(Viewer)
    eventually(lambda: program.order(1) or any(line["total_ns"] for line in viewer.zones("shadows")))
    assert viewer.count("cascade") > 0


@pytest.mark.parametrize(
    "variables",
    [{"TEST_VALID_BITS": "32"}, {"TEST_HIDE": "VK_EXT_calibrated_timestamps"}, {"TEST_TRANSFER_ONLY": "1"}],
    ids=lambda variables: next(iter(variables)),
)
def test_lesser_queues_are_timed(validation, variables):
    result = record(CASES, "transfer", 20, env=imitating(**variables))
    assert "Validation" not in result["stdout"]
    assert result["commands"] == json.loads(result["stdout"])["commands"]
    assert timed(result)["submission"] == 20
    assert ("vkCmdCopyBuffer" in timed(result)) == ("TEST_TRANSFER_ONLY" not in variables)
    assert by_name(result["zones"])["submission"]["total_ns"] < result["duration_ns"]
    assert result["queues"][0]["estimated"] == ("TEST_HIDE" in variables)


def test_a_queue_without_timestamps_is_counted(validation):
    result = record(CASES, "basic", env=imitating(TEST_VALID_BITS="0"))
    assert result["commands"] == json.loads(result["stdout"])["commands"]
    assert [(queue["count"], queue["estimated"]) for queue in result["queues"]] == [(10, True)]


def test_the_drivers_budget_is_used():
    plots = by_name(record(CASES, "basic", env=imitating(TEST_EXTENSIONS="budget"))["plots"])
    assert plots["heap 0 budget, GPU0"]["max"] == 123456789


@pytest.mark.parametrize("frame, expected", [("mark", []), ("present", []), ("submit", [200])])
def test_the_frame_setting(frame, expected):
    result = record(CASES, "backlog", 200, settings=[f"frame={frame}"])
    assert [frames["count"] for frames in result["frames"]] == expected


def test_the_slowest_frame_leads_to_the_work_that_it_waited_for():
    record(CASES, "timed")
    done = zonetop("report", "--frame=slowest", "a.zt")
    slowest, to_blame = map(int, re.search(r"frame (\d) was the slowest.* work of frame (\d)", done.stderr).groups())
    assert to_blame == slowest - 1 and done.stdout.startswith(f"frame {to_blame}, ")


def test_frames_that_are_not_there():
    record(CASES, "basic")
    assert events("last")["frame"] == 10
    assert "no frame 11: the capture has 10" in zonetop("report", "--frame=11", "a.zt", status=1).stderr
    assert "--frame" in zonetop("report", "--frame=0", "a.zt", status=2).stderr
    record("true")
    assert "no frames of a Vulkan program" in zonetop("report", "--frame=1", "a.zt", status=1).stderr


def crash_report():
    (path,) = Path("state/zonetop").glob("*/report.txt")
    assert path.parent.stat().st_mode & 0o077 == 0
    return path.read_text(), path.parent


def states(text):
    """Of each dispatch, and of the draws with each pipeline."""
    lines = re.findall(r"^  (finished|RUNNING|not begun) .*(?:vkCmdDispatch\(.*\)|draws with) (\w+)", text, re.M)
    return {name: state for state, name in lines}


@pytest.mark.parametrize("extension", ["", "marker", "checkpoints"])
@pytest.mark.parametrize("in_pass", [0, 1])
def test_a_lost_device_names_the_command(extension, in_pass):
    done = zonetop("exec", CASES, "crash", in_pass, env=imitating(TEST_EXTENSIONS=extension), status=3)
    text, folder = crash_report()
    expected = {"before": "finished", "culprit": "RUNNING", "after": "not begun", "behind": "not begun"}
    if in_pass and not extension:
        expected |= {"before": "RUNNING", "after": "RUNNING"}
        assert "one of 3 commands" in text.splitlines()[0]
    else:
        where = (
            "vkCmdDraw of culprit in frame > lighting > lit"
            if in_pass
            else "vkCmdDispatch of culprit in frame > lighting"
        )
        assert text.splitlines()[0] == f"Vulkan device lost at {where}"
    assert (done.stdout, states(text)) == ("lost\n", expected)
    hashes = re.findall(r"[0-9a-f]{16}", re.search(r"culprit; shaders: (.*)", text)[1])
    assert len(hashes) == 1 + in_pass
    assert all((folder / f"{hash}.spv").read_bytes().startswith(SPIRV_MAGIC) for hash in hashes)
    assert len(text.split("The last frames\n")[1].splitlines()) == 1 + 7


def test_the_drivers_fault_data_is_kept_and_viewers_are_told():
    done = zonetop("record", "-o", "a.zt", "--", CASES, "crash", env=imitating(TEST_EXTENSIONS="fault"), status=3)
    text, folder = crash_report()
    assert "The driver says: test fault\n  invalid write at 0xdead0000" in text
    assert (folder / "vendor.bin").stat().st_size
    assert done.stderr.count("Vulkan device lost at vkCmdDispatch of culprit") == 1
    assert counts(report("a.zt"))["good"] >= 5


def test_a_report_that_cannot_be_written_is_still_told():
    Path("state").touch()
    said = zonetop("record", "-o", "a.zt", "--", CASES, "crash", env=imitating(), status=3).stderr
    assert re.search(r"lost at vkCmdDispatch of culprit .*cannot write a report in .*: Not a directory", said)


def test_stuck_work_gets_a_report_and_may_go_on():
    done = zonetop("record", "-o", "a.zt", "--set=stuck=1", "--", CASES, "stall", 3000)
    text, _ = crash_report()
    assert "Vulkan work stuck for" in text and "Vulkan work stuck for" in done.stderr
    assert re.search(r"RUNNING .* vkCmdWaitEvents", text)
    assert states(text) == {"before": "finished", "after": "not begun", "behind": "not begun"}
    assert {"before": 1, "after": 1, "outer": 1}.items() <= timed(report("a.zt")).items()


def listening(pid):
    sockets = {os.readlink(file) for file in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for table in Path(f"/proc/{pid}/net").glob("tcp*") for line in table.read_text().splitlines()]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


def test_a_key_saves_a_frame_that_renderdoc_reads(start):
    program = f"echo $$ >renderer.pid; exec {RENDERER}"
    start(Terminal, "run", "--renderdoc", "sh", "-c", program, size=(200, 40)).expect("submission")
    terminal = start(Terminal, size=(200, 40))
    terminal.expect("submission")
    terminal.press("R", "0").expect("saved a frame for RenderDoc")
    assert listening(int(Path("renderer.pid").read_text())) == []
    (capture,) = Path("state/zonetop").glob("*.rdc")

    def recipe(*arguments, **options):
        return run(SOURCE / "examples/read_rdc.py", capture, *arguments, **options)

    actions = [line.split(maxsplit=1) for line in recipe().stdout.splitlines()]
    assert [name for _, name in actions].count("vkCmdDraw()") == 34
    simulated, _ = [event for event, name in actions if name == "vkCmdDispatch()"]
    _, cleared = [event for event, name in actions if name.startswith("vkCmdBeginRenderPass")]
    _, drawn = [event for event, name in actions if name.startswith("vkCmdEndRenderPass")]

    def read(event, name):
        recipe(event, name, "out")
        return Path("out").read_bytes()

    before, after = (list(struct.iter_unpack("4f", read(event, "positions"))) for event in (1, simulated))
    assert [particle[2:] for particle in after] == [(i, before[0][3] + 1) for i in range(1024)]
    assert len(set(struct.iter_unpack("4B", read(cleared, "colour")))) == 1
    pixels = list(struct.iter_unpack("4B", read(drawn, "colour")))
    assert (len(pixels), pixels[0]) == (256 * 256, (51, 102, 153, 255)) and len(set(pixels)) > 10
    recipe(drawn, "colour", "out.png")
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert "no event 9999" in recipe(9999, status=1).stderr


def test_renderdoc_saves_a_presented_frame(last_picture, start):
    program = start(subprocess.Popen, [ZONETOP, "exec", "--renderdoc", "vkcube"])
    viewer = start(Viewer)
    eventually(lambda: viewer.lines("frame"))
    settings(program.pid, "renderdoc=1")
    eventually(lambda: any("saved a frame" in line["text"] for line in viewer.lines("alert")))
    assert listening(program.pid) == []
    actions = run(SOURCE / "examples/read_rdc.py", *Path("state/zonetop").glob("*.rdc")).stdout
    assert actions.count("vkCmdDraw()") == 1


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_the_event_browser(start, size):
    record(CASES, "basic")
    terminal = start(Terminal, "view", "a.zt", size=size)
    terminal.expect("Events")
    terminal.press("e").expect("Frame 10,", "draws 7, dispatches 3", "Event 1: vkQueueSubmit", "vkCmdDispatch direct")
    terminal.press(",", *["Down"] * 12).expect("Frame 9,", "Event 13: vkCmdDraw", "vertexCount=3", "draws=on")
    assert re.search(r"pipeline +solid\n shaders +vertex \w{16}, fragment \w{16}\n attachments target", terminal.text())
    terminal.press("Left", "Left").expect("Event 12:", "solid  3 events")
    terminal.press("Enter").expect("solid", "GPU0 q0.0", without=["Event 12"])
    terminal.press("e").expect("Submission 9", "Event 12:")
    terminal.press("4").expect("llvmpipe", "classic pass")
