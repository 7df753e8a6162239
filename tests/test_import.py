"""Chrome traces: made-up ones, and any real ones in the folder that TRACES names."""

import collections
import decimal
import gzip
import json
import os
import random
from pathlib import Path

import pytest

from support import DATA, Terminal, by_name, counts, report, zonetop

TRACES = sorted(Path(os.environ["TRACES"]).glob("*.json.gz")) if "TRACES" in os.environ else []
GPU_CATEGORIES = ("kernel", "gpu_memcpy", "gpu_memset")


def event(phase, name, ts, **more):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 1} | more


def zone(name, ts, dur, **more):
    return event("X", name, ts, dur=dur, **more)


def launch(ts, correlation, name="cudaLaunchKernel", dur=2, **more):
    return zone(name, ts, dur, cat="cuda_runtime", args={"correlation": correlation}, **more)


def kernel(name, ts, dur, correlation, cat="kernel", **args):
    args |= {"device": 0, "stream": 7, "correlation": correlation}
    return zone(name, ts, dur, cat=cat, pid=0, tid=7, args=args)


def save(content, name="trace"):
    Path(name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return name


def figures(result, *fields):
    return {row["name"]: tuple(row[field] for field in fields) for row in result["zones"]}


TWO = json.dumps([zone("inner", 2, 3), zone("outer", 0, 10)]).encode()


@pytest.mark.parametrize(
    "text",
    [
        TWO,
        TWO[:-1],
        TWO[:-1] + b",\n",
        TWO[:-1] + b", ]",
        b"\xef\xbb\xbf \n" + TWO,
        gzip.compress(TWO),
        gzip.compress(TWO[:30]) + gzip.compress(TWO[30:]),
        b'{"other": {"traceEvents": [1]}, "traceEvents": ' + TWO + b', "more": [[{"ph": "X"}]]}',
        b'{"traceEvents": ' + TWO[:-1] + b',], "more": null}',
    ],
    ids="array open open-comma comma mark gzip gzips object object-comma".split(),
)
def test_every_form_is_recognised_by_content(text):
    result = report(save(text, "a.zt"))
    assert result["complete"]
    assert figures(result, "count", "total_ns", "self_ns") == {"outer": (1, 10000, 7000), "inner": (1, 3000, 3000)}


def test_nanoseconds_survive():
    text = b"""[{"ph": "B", "name": "a", "ts": 1712195495519689.047}, {"ph": "E", "ts": 1712195495519689.050},
        {"ph": "B", "name": "b", "ts": 1.712195495519690001e15}, {"ph": "E", "ts": "1712195495519690.00799999999"},
        {"ph": "X", "name": "c", "ts": 1712195495519691, "dur": 11E-3}]"""
    assert figures(report(save(text)), "total_ns") == {"a": (3,), "b": (7,), "c": (11,)}


def test_begins_and_ends_out_of_order_and_unmatched():
    marks = [("E", "b", 9), ("B", "b", 1), ("B", "a", -5), ("E", "stray", 5), ("E", "", 10), ("B", "open", 20)]
    result = report(save([*(event(*mark) for mark in marks), event("i", "last", 24)]))
    assert figures(result, "total_ns", "self_ns") == {"a": (15000, 7000), "b": (8000, 8000), "open": (4000, 4000)}
    assert [row["name"] for row in result["open"]] == ["open"]


def test_zones_that_do_not_nest_keep_their_figures():
    deep = [zone("deep", 1000 + level, 1000 - 2 * level) for level in range(300)]
    result = report(save([zone("a", 0, 10), zone("b", 5, 10), zone("c", 100, 10), zone("rounded", 105, 6), *deep]))
    found = figures(result, "count", "total_ns", "self_ns")
    assert (found["a"], found["b"]) == ((1, 10000, 10000), (1, 10000, 10000))
    assert (found["c"], found["rounded"]) == ((1, 10000, 5000), (1, 5000, 5000))
    assert found["deep"][0] == 300 and result["complete"]


def test_spans_frames_plots_messages_and_names():
    where = {"pid": "browser", "tid": "io"}
    events = [
        event("b", "get", 0, id="0x1", cat="net"),
        event("b", "get", 1, id2={"local": 2}, cat="net"),
        event("e", "get", 3, id="0x1", cat="net", tid=2),
        event("e", "get", 11, id2={"local": 2}, cat="net"),
        event("b", "tick", 0, id=1, cat="frame"),
        event("e", "tick", 16, id=1, cat="frame"),
        {"args": {"used": 5, "free": 1.5, "note": "text"}} | event("C", "heap", 2),
        event("C", "loss", 2, args={"value": 0.25}),
        event("I", 'said "\u4e16\x1b"', 4, **where),
        event("M", "thread_name", 0, args={"name": "reader"}, **where),
        event("M", "process_name", 0, args={"name": "server"}),
    ]
    result = report(save(events))
    assert figures(result, "count", "min_ns", "max_ns") == {"get": (2, 3000, 10000)}
    assert [(row["name"], row["mean_ns"]) for row in result["frames"]] == [("tick", 16000)]
    assert {row["name"]: row["last"] for row in result["plots"]} == {"heap used": 5, "heap free": 1.5, "loss": 0.25}
    assert [(row["thread"], row["text"][:7]) for row in result["messages"]] == [("reader", 'said "\u4e16')]
    assert set(by_name(result["processes"])) == {"server", "browser"}


def test_sampled_zones_keep_their_weights_and_counts():
    events = [zone("hot", 100 * i, 2, cat="zone", args={"weight": 8}) for i in range(5)]
    events.append(event("M", "zonetop_count", 0, args={"name": "hot", "count": 44}))
    assert figures(report(save(events)), "count", "total_ns", "estimated") == {"hot": (44, 88000, True)}


def training(steps):
    """Each step loads for 2 ms, and then launches two kernels that take 0.5 ms each."""
    for step in range(steps):
        at = 1712195495000000 + 3000 * step
        yield zone(f"ProfilerStep#{step % 9}", at, 3000, cat="user_annotation")
        yield zone("load", at + 10, 1990)
        yield zone("forward", at + 2000, 20)
        yield zone("forward", at + 2010, 1000, cat="gpu_user_annotation", pid=0, tid=7)
        for i in range(2):
            yield launch(at + 2000 + 5 * i, 2 * step + i)
            yield kernel("gemm", at + 2010 + 500 * i, 500, 2 * step + i, grid=[8, 2, 1], block=[64, 1, 1])


@pytest.mark.parametrize("steps", [10, 8000])
def test_a_pytorch_trace_gets_links_depth_and_idle_time(steps):
    events = list(training(steps))
    random.Random(1).shuffle(events)
    result = report(save({"traceEvents": events, "deviceProperties": [{"id": 0, "name": "Card"}]}))
    assert figures(result, "count", "gpu_ns")["forward"] == (steps, steps * 10**6)
    (queue,), (frames,), (verdict,), (gemm,) = (result[key] for key in ("queues", "frames", "verdicts", "kernels"))
    assert [queue[key] for key in ("name", "device_name", "count", "depth_max")] == ["GPU0 s7", "Card", 2 * steps, 2]
    assert (frames["name"], frames["count"], gemm["grid"]) == ("ProfilerStep", steps, "8x2x1")
    assert verdict["bound"] == "input"
    assert (result["idle"][0]["zone"], result["idle"][0]["idle_ns"]) == ("load", (steps - 1) * 1990000)


def test_waits_graphs_and_work_with_no_launch():
    events = [kernel("ncclKernel_AllReduce", 0, 1, 999), kernel("Memcpy HtoD", 1, 1, 998, "gpu_memcpy", bytes=64)]
    for step in range(10):
        at = 10 + 200 * step
        events += [zone("run", at, 5), launch(at, step, "cudaGraphLaunch"), zone("item", at + 10, 110)]
        events += [kernel("k", at + 5, 50, step), kernel("k", at + 55, 50, step)]
        events.append(launch(at + 11, 100 + step, "cudaStreamSynchronize", dur=100))
    result = report(save(events))
    assert len(result["processes"]) == 1 and by_name(result["zones"])["run"]["gpu_ns"] == 10**6
    classes = {row["name"]: row["class"] for row in result["kernels"]}
    assert classes == {"k": "compute", "ncclKernel_AllReduce": "communication", "Memcpy HtoD": "copy"}
    assert [result["idle"][0][field] for field in ("cause", "zone", "idle_ns")] == ["sync", "item", 900000]


def test_exported_gpu_work_keeps_its_origin_and_stays_an_estimate():
    events = [zone("pass", 0, 9, cat="zone"), zone("launch", 1, 0, cat="zonetop_launch", args={"correlation": 1})]
    result = report(save([*events, kernel("k", 5, 20, 1, timing="sampled") | {"pid": 1}]))
    assert counts(result) == {"pass": 1, "k": 1}
    assert figures(result, "gpu_ns", "gpu_estimated")["pass"] == (20000, True)


def test_an_exported_copy_that_blocked_is_a_wait():
    events = []
    for at in range(0, 1000, 200):
        events += [zone("check", at, 110, cat="zone"), zone("cuMemcpyDtoH", at + 1, 100, cat="zone")]
        events.append(zone("launch", at + 2, 0, cat="zonetop_launch", args={"correlation": at}))
        events.append(kernel("Memcpy DtoH", at + 5, 90, at, "gpu_memcpy", bytes=8))
    assert [(row["cause"], row["zone"]) for row in report(save(events))["idle"]] == [("sync", "check")]


def test_memory_events_are_plots():
    sizes = [{"Device Id": device, "Total Allocated": size} for device, size in [(-1, 8), (1, 32), (1, 16)]]
    result = report(save([event("i", "[memory]", time, args=args) for time, args in enumerate(sizes)]))
    assert {row["name"]: row["last"] for row in result["plots"]} == {"allocated on CPU": 8, "allocated on GPU1": 16}


def test_ranks_merge_on_the_wall_clock():
    for rank, base in enumerate([1735632365 * 10**9, 1735632360 * 10**9]):
        events = [zone("step", 7, 10), launch(8, 1), kernel("k", 12, 5, 1)]
        save({"distributedInfo": {"rank": rank}, "traceEvents": events, "baseTimeNanoseconds": base}, f"r{rank}")
    result = report("r0", "r1")
    assert result["duration_ns"] == 5 * 10**9 + 10000 and len(result["queues"]) == len(result["processes"]) == 2
    assert figures(result, "count", "gpu_ns")["step"] == (2, 10000)
    assert "the same capture" in zonetop("report", "r0", "./r0", status=1).stderr


@pytest.mark.parametrize("order", [1, -1])
def test_a_trace_merges_with_a_capture(order):
    native = DATA / "h100-fault.zt"
    assert counts(report(*[save(TWO), native][::order])) == counts(report(native)) | {"outer": 1, "inner": 1}


@pytest.mark.parametrize(
    "text, cause",
    [
        (b'{"name": "package"}', "no events"),
        (b'{"traceEvents": []}', "no events"),
        (b"[1, 2]", "an event is not an object, at byte 2"),
        (b"[section]", "invalid char in json text, at byte 2"),
        (gzip.compress(b"words"), "at byte 1 of the unpacked text"),
        (b'{"a":' * 10**5, "nests more than 128 deep, at byte 641"),
        (gzip.compress(b'[{"name": "' + b"x" * (18 << 20), 1), "longer than 16 MiB"),
    ],
    ids="other empty numbers ini words deep long".split(),
)
def test_what_is_no_trace_is_refused(text, cause):
    error = zonetop("report", save(text), status=1).stderr
    assert "trace is not a zonetop capture or a Chrome trace" in error and cause in error


@pytest.mark.parametrize(
    "text, cause",
    [
        (TWO[:-1] + b', {"ph": "X", "na', f"cut short, at byte {len(TWO) + 16}"),
        (b'{"traceEvents": ' + TWO[:-1], f"cut short, at byte {len(TWO) + 15}"),
        (TWO[:-1] + b", ?", f"invalid char in json text, at byte {len(TWO) + 2}"),
        (TWO + b" more", "trailing garbage"),
        (gzip.compress(TWO)[:-6], f"gzip stream is cut short, at byte {len(TWO)}"),
        (TWO[:-1] + b', {"ph": "X", "ts": 1e300}]', f"1 event with no valid time, the first at byte {len(TWO) + 1}"),
    ],
    ids="event object character trailing gzip time".split(),
)
def test_what_comes_before_damage_is_shown(text, cause):
    result = report(save(text))
    assert counts(result) == {"outer": 1, "inner": 1}
    assert not result["complete"] and cause in result["incomplete_because"]


def test_limits_on_names_and_processes():
    events = [zone("x" * 20000, 0, 1), *(zone(f"z{i}", 1 + i, 1) for i in range(62000))]
    found = counts(report(save(events)))
    assert sum(found.values()) == len(events) and found["x" * 16384] == 1 and found["(other)"] > 1
    result = report(save([zone("a", 0, 1, pid=pid) for pid in range(5000)]))
    assert "more than 4096 processes" in result["incomplete_because"]


def test_mangled_files_never_crash():
    generator = random.Random(2)
    text = json.dumps([*training(2), *(event(phase, "a", 5, id=1, args={"b": 1}) for phase in "BEbeCiM")]).encode()
    for _ in range(60):
        mangled = bytearray(text)
        for _ in range(4):
            mangled[generator.randrange(len(text))] = generator.choice(b'0123456789-e.[]{}",\xff')
        assert zonetop("report", save(bytes(mangled)), status=None).returncode in (0, 1)


def test_the_timeline(start):
    terminal = start(Terminal, "view", save(list(training(3))))
    terminal.expect("gemm")
    terminal.press("2").expect("GPU0 s7", "thread 1", "load", without=["(no thread)"])


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name)
def test_real_traces_agree_with_a_plain_reading(path):
    calls, gpu_time = collections.Counter(), collections.Counter()
    for item in json.loads(gzip.decompress(path.read_bytes()), parse_float=decimal.Decimal)["traceEvents"]:
        if item["ph"] == "X" and item.get("cat") not in ("Trace", "cuda_sync", "gpu_user_annotation"):
            calls[item["name"]] += 1
            if item.get("cat") in GPU_CATEGORIES:
                gpu_time[item["name"]] += item["dur"] * 1000
    result = report(path)
    assert result["complete"] and counts(result) == calls
    assert {row["name"]: row["total_ns"] for row in result["kernels"]} == gpu_time
