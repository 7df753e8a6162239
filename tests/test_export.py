"""`zonetop export`, read back with no code of zonetop's."""

import json
import os
import pty
import resource
import shutil
import struct
import subprocess
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

from capture import COUNT, EXIT, FRAME, LOSS, OPEN, PLOT, PROCESS, RANGE, RUN_END, SITE, ZONE, Batch, capture
from support import DATA, EVENTS, PLAIN_STACKS, ZONETOP, by_name, line_of, record, report, run, words, zonetop

FRAME_MARK, POINT, MESSAGE, ZONE_TEXT, ZONE_VALUE = range(12, 17)
CODE, SYMBOL, SAMPLE = range(28, 31)
SPAN = 9
START = 2**60 + 1
FORMATS = ["chrome", "folded", "pprof"]
AWKWARD = b'a "b";c\\\n\x1b\xff \xe6\x97\xa5'


def save(*batches, name="a.zt", **options):
    Path(name).write_bytes(capture(*batches, **options))


def begun(*sites, **options):
    return Batch(START, **options).describe(*sites).run(START)


def ended(batch):
    return batch.record(RUN_END).record(EXIT)


def export(form, *files):
    zonetop("export", *(files or ["a.zt"]), "--format", form, "-f", "-o", "out")
    return Path("out").read_bytes()


def chrome(*files):
    """The events by category, with times in nanoseconds."""
    events = defaultdict(list)
    for event in json.loads(export("chrome", *files).decode(), parse_float=Decimal)["traceEvents"]:
        times = {key: event[key] * 1000 for key in ("ts", "dur") if key in event}
        events[event["name"] if event["ph"] == "M" else event["cat"]].append(event | times)
    return events


def pick(events, *keys):
    return [tuple(event.get(key) for key in keys) for event in events]


def folded():
    lines = export("folded").decode().splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def decode(data):
    """A protobuf message, as the values of each field."""
    stream = iter(data)

    def varint(byte):
        return byte if byte < 128 else byte - 128 + (varint(next(stream)) << 7)

    fields = defaultdict(list)
    for byte in stream:
        tag, value = varint(byte), varint(next(stream))
        assert tag & 7 in (0, 2)
        fields[tag >> 3].append(bytes(next(stream) for _ in range(value)) if tag & 7 else value)
    return fields


def pprof():
    """The sample types, and each sample's values and locations: lists of (function, file, line)."""
    profile = decode(export("pprof"))
    strings = [text.decode() for text in profile[6]]
    assert strings[0] == ""
    functions = {item[1][0]: (strings[item[2][0]], strings[item[4][0]]) for item in map(decode, profile[5])}
    locations = {
        item[1][0]: [(*functions[line[1][0]], line[2][0]) for line in map(decode, item[4])]
        for item in map(decode, profile[4])
    }
    types = [(strings[item[1][0]], strings[item[2][0]]) for item in map(decode, profile[1])]
    return types, [(item[2], [locations[number] for number in item[1]]) for item in map(decode, profile[2])]


def bits(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


def save_nested():
    batch = begun((ZONE, "outer"), (ZONE, "inner"))
    save(ended(batch.begin(2, 0).begin(3, 1001).end(20).begin(3, 3).end(300).end(7).begin(3, 1).end(5)))


def save_many(count=40000):
    batch = begun((ZONE, "call"))
    for _ in range(count):
        batch.begin(2, 1).end(2)
    save(ended(batch))


def save_samples(count=10):
    """Three quarters of the time is in a function that is inlined in another."""
    batch = begun((ZONE, "zone")).begin(2, 0).end(9).record(CODE, 4, 1, 7, text=b"/bin/made-up")
    batch.record(SAMPLE, 4001, START, 3000 * count, 3 * count, text=struct.pack("<QQ", 4 << 48 | 32, 4 << 48 | 16))
    batch.record(SAMPLE, 4001, START, 1000 * count, count, text=struct.pack("<Q", 4 << 48 | 16))
    batch.record(SAMPLE, 4001, START, 10**9, 0, text=struct.pack("<Q", 4 << 48 | 16))
    symbols = Batch(START, source=0).record(SYMBOL, 7, 16, text=b"/bin/made-up\0main\0main.c\x005")
    symbols.record(SYMBOL, 7, 32, text=b"/bin/made-up\0leaf\0leaf.h\x002\0work\0work.c\x0030")
    save(ended(batch), symbols)


def test_zones_keep_their_nanoseconds_and_names():
    save_nested()
    events = chrome()
    assert sorted(pick(events["zone"], "ts", "dur", "name", "ph", "pid", "tid")) == [
        (ts, dur, name, "X", 4001, 4001)
        for ts, dur, name in [(0, 1331, "outer"), (1001, 20, "inner"), (1024, 300, "inner"), (1332, 5, "inner")]
    ]
    assert pick(events["process_name"], "pid", "args") == [(4001, {"name": "made-up"})]
    assert pick(events["thread_name"], "tid", "args") == [(4001, {"name": "main"})]


@pytest.mark.parametrize("start", [START, 0], ids=["known", "unknown"])
def test_a_zone_across_batches_is_one_event(start):
    first = begun((ZONE, "long"), (ZONE, "stuck")).begin(2, 0).record(ZONE_TEXT, text=b"why").record(RUN_END, steps=100)
    second = Batch(START + 200).run(START + 100).record(OPEN, 2, 1, start).record(RUN_END, steps=100)
    third = Batch(START + 300).run(START + 200).record(OPEN, 2, 1, start).record(ZONE_VALUE, bits(2.5)).end(50)
    save(first, second, ended(third.begin(3, 1)))
    assert pick(chrome()["zone"], "name", "ph", "ts", "dur", "args") == [
        ("long", "X", 0, 250, {"text": "why", "value": 2.5}),
        ("stuck", "B", 251, None, None),
    ]


def test_a_zone_whose_end_was_lost_ends_where_it_was_last_seen():
    first = begun((ZONE, "zone")).begin(2, 0).record(RUN_END, steps=100)
    later = Batch(START + 900).run(START + 800).record(OPEN, 2, 1, START + 700).end(50)
    save(first, Batch(START + 500, source=0).record(LOSS, 12), ended(later))
    assert sorted(pick(chrome()["zone"], "ph", "ts", "dur")) == [("X", 0, 100), ("X", 700, 150)]
    assert "12 events were lost" in zonetop("export", "a.zt", "--format", "chrome", "-o", "-").stderr


def test_spans_frames_plots_and_messages():
    batch = begun((SPAN, "load"), (FRAME, "frame"), (PLOT, "depth"), (ZONE, "range"))
    batch.record(RANGE, 2, 30, 0, steps=10).record(RANGE, 2, 10, 1, steps=5).record(FRAME_MARK, 3, 15)
    batch.record(POINT, 4, bits(-0.5)).record(POINT, 4, bits(float("nan"))).record(MESSAGE, text=b"hello")
    save(ended(batch.record(RANGE, 5, 4, 0)))
    events = chrome()
    assert pick(events["span"], "ph", "ts", "id") == [("b", 0, 1), ("e", 30, 1), ("b", 25, 2), ("e", 35, 2)]
    assert pick(events["frame"], "ph", "ts", "name") == [("b", 20, "frame"), ("e", 35, "frame")]
    assert pick(events["plot"], "ph", "name", "args") == [("C", "depth", {"value": -0.5})]
    assert pick(events["message"], "ph", "name", "ts") == [("i", "hello", 35)]
    assert pick(events["zone"], "name", "ts", "dur") == [("range", 31, 4)]


def test_a_message_with_nothing_around_it():
    save(ended(begun().record(MESSAGE, text=b"alone")))
    assert pick(chrome()["message"], "name") == [("alone",)]


def test_sampled_zones_have_weights_and_exact_counts():
    batch = begun((ZONE, "outer"), (ZONE, "hot")).begin(2, 0).op(2, 10)
    batch.columns[3] += bytes([3, 8])
    save(ended(batch.end(100).end(5000).record(COUNT, 3, 10)))
    events = chrome()
    assert pick(events["zone"], "name", "args") == [("hot", {"weight": 8}), ("outer", None)]
    assert pick(events["zonetop_count"], "pid", "args") == [(4001, {"name": "hot", "count": 10})]
    assert folded() == {"outer": 4110, "outer;hot": 1000}


@pytest.mark.parametrize("name, timing", [("h100-train.zt", "inferred"), ("h100-input-light.zt", "sampled")])
def test_gpu_work_is_linked_to_its_launches(name, timing):
    events = chrome(DATA / name)
    work = events["kernel"] + events["gpu_memcpy"] + events["gpu_memset"]
    totals = Counter()
    for item in work + events["zone"]:
        totals[item["name"]] += 1
    assert work and totals == {zone["name"]: zone["count"] for zone in report(DATA / name)["zones"]}
    launches = {launch["args"]["correlation"]: launch for launch in events["zonetop_launch"]}
    flows = {(flow["ph"], flow["id"]): flow for flow in events["ac2g"]}
    lanes = {lane["tid"]: lane["args"]["name"] for lane in events["thread_name"]}
    assert len(launches) == len(work)
    assert timing in {item["args"].get("timing") for item in work}
    for item in work:
        number = item["args"]["correlation"]
        flow = [flows["s", number], flows["f", number]]
        assert pick(flow, "tid", "ts") == pick([launches[number], item], "tid", "ts")
        assert launches[number]["ts"] <= item["ts"]
        assert lanes[item["tid"]] == "GPU{device} s{stream}".format(**item["args"])


def test_processes_with_one_pid_stay_apart():
    save_nested()
    other = Batch(START, source=2).record(PROCESS, 2, 4001, text=b"twin").record(SITE, 2, ZONE, text=b"far")
    save(ended(other.run(START).begin(2, 0).end(1)), name="b.zt", identity=2)
    events = chrome("a.zt", "b.zt")
    names = {event["pid"]: event["args"]["name"] for event in events["process_name"]}
    owners = {zone["name"]: names[zone["pid"]] for zone in events["zone"]}
    assert owners == {"outer": "made-up", "inner": "made-up", "far": "twin"}


def test_awkward_names():
    batch = begun().record(SITE, 2, ZONE, text=AWKWARD).begin(2, 0).record(MESSAGE, text=AWKWARD)
    save(ended(batch.end(5)))
    events, name = chrome(), AWKWARD.decode(errors="replace")
    assert pick(events["zone"] + events["message"], "name") == [(name,), (name,)]
    assert folded() == {'a "b":c\\\\n\\x1b\ufffd \u65e5': 5}
    assert pprof()[1] == [([1, 5], [[(name, "", 0)]])]


def test_zones_stand_in_for_samples():
    save_nested()
    assert folded() == {"outer": 1011, "outer;inner": 320, "inner": 5}
    types, samples = pprof()
    assert types == [("calls", "count"), ("wall", "nanoseconds")]
    assert ([2, 320], [[("inner", "", 0)], [("outer", "", 0)]]) in samples
    save_samples(count=1)
    assert folded() == {"zone": 9}


def test_running_samples_with_inlined_frames():
    save_samples()
    assert folded() == {"main": 10, "main;work;leaf": 30}
    main = [("main", "main.c", 5)]
    assert pprof() == (
        [("samples", "count"), ("cpu", "nanoseconds")],
        [([30, 30000], [[("leaf", "leaf.h", 2), ("work", "work.c", 30)], main]), ([10, 10000], [main])],
    )


@pytest.mark.skipif(not shutil.which("go"), reason="no Go, which has pprof")
def test_pprof_itself_reads_it():
    save_samples()
    export("pprof")
    top = run("go", "tool", "pprof", "-top", "-lines", "out").stdout
    assert any("75.00%" in line and "leaf leaf.h:2 (inline)" in line for line in top.split("\n")), top


def test_a_recorded_programs_samples_match_its_report():
    rows = record(PLAIN_STACKS, "split", 300)["samples"]
    stacks = folded()
    hottest = max(stacks, key=stacks.get).split(";")
    assert "main" in hottest and hottest[-1] in {row["function"] for row in rows}
    samples = pprof()[1]
    assert sum(stacks.values()) == sum(values[0] for values, _ in samples)
    places = {f"{Path(file).name}:{line}" for _, stack in samples for frames in stack for _, file, line in frames}
    assert line_of("stacks.c", "SCENARIO_MAIN") in places


def test_a_recorded_programs_zones_match_its_report():
    zones = by_name(record(EVENTS, "basic", 200)["zones"])
    totals = Counter()
    for zone in chrome()["zone"]:
        totals[zone["name"]] += zone["dur"]
    assert totals and totals == {name: zone["total_ns"] for name, zone in zones.items()}


def test_an_empty_capture_gives_empty_files():
    save()
    assert (chrome(), folded(), pprof()[1]) == ({}, {}, [])


def test_a_cut_capture_is_exported_with_a_warning():
    save_nested()
    Path("a.zt").write_bytes(Path("a.zt").read_bytes()[:-3])
    done = zonetop("export", "a.zt", "--format", "chrome", "-o", "-")
    assert "cut short" in done.stderr
    assert sum(event["ph"] == "X" for event in json.loads(done.stdout)["traceEvents"]) == 4


def test_files_are_replaced_only_when_asked_and_inputs_never():
    save_nested()
    before = Path("a.zt").read_bytes()
    Path("out").write_text("mine")
    assert "--force" in zonetop("export", "a.zt", "--format", "chrome", "-o", "out", status=1).stderr
    assert "missing.zt" in zonetop("export", "missing.zt", "--format", "chrome", "-fo", "out", status=1).stderr
    assert Path("out").read_text() == "mine"
    os.link("a.zt", "hard")
    os.symlink("a.zt", "soft")
    for name in ("a.zt", "hard", "soft"):
        assert "is an input" in zonetop("export", "a.zt", "--format", "chrome", "-fo", name, status=1).stderr
    assert Path("a.zt").read_bytes() == before


@pytest.mark.parametrize("flags", [["-o", "out"], ["--format", "svg", "-o", "out"], ["--format", "chrome"]])
def test_usage_errors(flags):
    save_nested()
    assert "export needs" in zonetop("export", "a.zt", *flags, status=2).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("form", FORMATS)
def test_a_failed_write_is_an_error_and_leaves_no_file(form):
    save_many()
    done = zonetop(
        *("export", "a.zt", "--format", form, "-o", "out"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4)),
    )
    assert "cannot write out: File too large" in done.stderr and not Path("out").exists()
    command = f'"$0" export a.zt --format {form} -o - >/dev/full'
    assert "No space left on device" in run("sh", "-c", command, ZONETOP, status=1).stderr


def test_progress_shows_only_on_a_terminal():
    save_many()
    command = [ZONETOP, "export", "a.zt", "--format", "chrome", "-o", "-"]
    assert run(*command).stderr == ""
    ours, theirs = pty.openpty()
    with subprocess.Popen(words(command), stdout=subprocess.PIPE, stderr=theirs) as export:
        while export.stdout.read(1 << 18):
            run("sleep", 0.12)  # the bar waits to see whether it is needed
    os.write(theirs, b"end")
    assert b"%" in os.read(ours, 4096).partition(b"exporting")[2]
    os.close(ours)
    os.close(theirs)


def test_export_and_then_import_gives_the_same_figures():
    def figures(result):
        keys = "name", "kind", "count", "total_ns", "self_ns", "p50_ns", "max_ns"
        zones = sorted([row[key] for key in keys] for row in result["zones"])
        return zones, result["frames"], result["plots"], [message["text"] for message in result["messages"]]

    original = record(EVENTS, "basic", 200)
    zonetop("export", "--format=chrome", "-o", "a.json", "a.zt")
    assert figures(report("a.json")) == figures(original) and all(figures(original))
