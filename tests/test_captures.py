"""The capture format, the figures that come from it, and files that are cut or damaged."""

import json
import math
import random
from pathlib import Path

import pytest

import capture as fmt
from capture import Batch
from support import EVENTS, SOURCE, by_name, counts, record, report, zonetop

SECOND = 10**9
MILLISECOND = 10**6


def save(data, name="a.zt"):
    Path(name).write_bytes(data)
    return name


def one_call(time=SECOND, source=1, epoch=0):
    batch = Batch(time + 600, source).describe((fmt.ZONE, "call"), epoch=epoch).run(time)
    return batch.begin(2, 0).end(500).record(fmt.RUN_END).record(fmt.COUNT, 2, 1).record(fmt.EXIT)


@pytest.mark.parametrize("seed", range(5))
def test_figures_equal_a_naive_computation(seed):
    rng = random.Random(seed)
    names = [f"zone {number}" for number in range(300)]
    truth = {name: {"lengths": [], "total": 0, "self": 0} for name in names}
    now, stack = SECOND, []
    batches = [Batch(now).describe(*[(fmt.ZONE, name) for name in names]).run(now)]
    for step in range(20000):
        gap = int(10 ** rng.uniform(0, 7))
        now += gap
        if stack:
            truth[stack[-1][0]]["self"] += gap
        for name in {name for name, _ in stack}:
            truth[name]["total"] += gap
        if rng.random() < 0.01:
            batches[-1].record(fmt.RUN_END, steps=gap)
            batches.append(Batch(now).run(now))
            for name, start in stack:
                batches[-1].record(fmt.OPEN, 2 + names.index(name), 1, start)
        elif stack and (rng.random() < 0.52 or step > 19000):
            name, start = stack.pop()
            truth[name]["lengths"].append(now - start)
            batches[-1].end(gap)
        else:
            stack.append((names[int(rng.random() ** 4 * 300)], now))
            batches[-1].begin(2 + names.index(stack[-1][0]), gap)
    for name, start in reversed(stack):
        truth[name]["lengths"].append(now - start)
        batches[-1].end(0)
    batches[-1].record(fmt.RUN_END).record(fmt.EXIT)

    zones = by_name(report(save(fmt.capture(*batches)))["zones"])
    assert set(zones) == {name for name in names if truth[name]["lengths"]}
    for name, zone in zones.items():
        lengths = sorted(truth[name]["lengths"])
        exact = [len(lengths), truth[name]["total"], truth[name]["self"], lengths[0], lengths[-1]]
        assert [zone[key] for key in ["count", "total_ns", "self_ns", "min_ns", "max_ns"]] == exact
        for key, share in [("p50_ns", 0.5), ("p99_ns", 0.99)]:
            assert zone[key] == pytest.approx(lengths[math.ceil(share * len(lengths)) - 1], rel=0.01)


def test_the_summary_says_what_the_batches_say():
    summarised = record(EVENTS, "basic", 50, settings=["zones=3"])
    del summarised["stdout"]
    data = Path("a.zt").read_bytes()
    batches = [fmt.chunk(kind, body) for _, kind, body in fmt.chunks(data) if kind == fmt.BATCH]
    assert report(save(fmt.capture(*batches), "b.zt")) == summarised
    # As another release might have written it.
    assert report(save(fmt.capture(*batches, fmt.chunk(fmt.SUMMARY, b"unknown")), "c.zt")) == summarised


@pytest.mark.parametrize("path", sorted((SOURCE / "tests/data").glob("*-v*.zt")), ids=lambda path: path.name)
def test_captures_of_every_format_version_open_whole(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    result = report(path)
    assert (result["complete"], result["lost"]) == (True, 0)
    for table, rows in expected.items():
        assert [{key: row[key] for key in rows[0]} for row in result[table]] == rows


def test_what_later_versions_add_is_skipped():
    batch = Batch(SECOND).describe((fmt.ZONE, "call"), (99, "of a new kind")).run(SECOND).begin(2, 0)
    batch.record(200, *range(40), text=b"new", steps=7).end(3).record(fmt.RUN_END).record(fmt.COUNT, 2, 1, 2**64 - 1)
    result = report(save(fmt.capture(fmt.chunk(77, b"new"), batch.record(fmt.EXIT))))
    assert (result["complete"], result["zones"][0]["count"], result["zones"][0]["total_ns"]) == (True, 1, 10)


def test_a_capture_cut_anywhere_opens():
    record(EVENTS, "basic", 30)
    data = Path("a.zt").read_bytes()
    ends = [offset + 16 + len(body) for offset, _, body in fmt.chunks(data)]
    cuts = {*random.Random(1).sample(range(1, len(data)), 60), 1, 39, 40, *ends[:-1], *(end - 1 for end in ends)}
    previous = 0
    for size in sorted(cuts):
        done = zonetop("report", "--format=json", save(data[:size], "cut.zt"))
        result = json.loads(done.stdout)
        assert "cut short" in done.stderr and not result["complete"]
        assert counts(result).get("outer", 0) >= previous
        previous = counts(result).get("outer", 0)
    assert previous == 30


@pytest.mark.parametrize("place", [0, 9, 30], ids=["mark", "size", "body"])
@pytest.mark.parametrize("with_summary", [True, False])
def test_damage_is_named_and_the_rest_is_read(place, with_summary):
    record(EVENTS, "basic", 200)
    data = bytearray(Path("a.zt").read_bytes())
    layout = list(fmt.chunks(data))
    offset = [offset for offset, kind, _ in layout if kind == fmt.BATCH][3]
    data[offset + place] ^= 0x55
    if not with_summary:
        data[layout[-2][0] + 30] ^= 0x55
    done = zonetop("report", "--format=json", save(data))
    assert f"byte {offset}," in done.stderr
    result = json.loads(done.stdout)
    assert (counts(result)["outer"], result["complete"]) == (200, False)


@pytest.mark.parametrize(
    "batch, cause",
    [
        (bytes(Batch(SECOND).run(SECOND).end(0)), "do not nest"),
        (b"short", "header"),
        (bytes(Batch(SECOND).run(SECOND).begin(2, 2**63)), "out of range"),
        (bytes(Batch(SECOND).op(1, 0)), "ends early"),
    ],
)
def test_a_malformed_batch_is_named(batch, cause):
    done = zonetop("report", save(fmt.capture(fmt.chunk(fmt.BATCH, batch), one_call(source=2))))
    assert cause in done.stderr and "\ncall " in done.stdout


@pytest.mark.parametrize("command", ["report", "view"])
def test_files_that_are_not_captures(command):
    Path("folder").mkdir()
    cases = {
        "missing": "No such file",
        "folder": "not a regular file",
        save(b"", "empty"): "it is empty",
        save(b'{"traceEvents": []}', "text"): "not a zonetop capture",
        save(fmt.capture(version=2), "newer"): "version 2, from zonetop 9.9.9",
    }
    for name, cause in cases.items():
        error = zonetop(command, name, status=1).stderr
        assert name in error and cause in error


def test_several_captures_merge_on_one_clock():
    save(fmt.capture(one_call(SECOND, 1, epoch=1000 * SECOND), identity=1), "a.zt")
    save(fmt.capture(one_call(500 * SECOND, 2, epoch=503 * SECOND), identity=2), "b.zt")
    result = report("a.zt", "b.zt")
    assert (counts(result), len(result["processes"]), result["duration_ns"]) == ({"call": 2}, 2, 2 * SECOND + 500)
    assert "same capture" in zonetop("report", "a.zt", "a.zt", status=1).stderr


@pytest.mark.parametrize("seed", range(5))
def test_queue_depth_equals_a_naive_sweep_in_any_order_of_arrival(seed):
    rng = random.Random(seed)
    items, submitted, free = [], SECOND, 0
    for _ in range(400):
        submitted += rng.choice([10_000, 10_000, 9 * MILLISECOND])
        start = max(submitted + 5000, free + 1000)
        free = start + rng.randrange(1, 5 * MILLISECOND)
        items.append((submitted, start, free))

    kernel = "_ZN4demo4spinILi1EEEvl"
    batches = [Batch(SECOND).describe((fmt.GPU, kernel), (fmt.DEVICE, "Card"))]
    news = [(times[0] + rng.randrange(50 * MILLISECOND), fmt.GPU_SUBMIT, ticket) for ticket, times in enumerate(items)]
    news += [(times[2] + rng.randrange(400 * MILLISECOND), fmt.GPU_ITEM, ticket) for ticket, times in enumerate(items)]
    unreported = set(range(len(items)))
    for time, kind, ticket in sorted(news):
        submitted, start, end = items[ticket]
        unreported -= {ticket} if kind == fmt.GPU_ITEM else set()
        batch = Batch(time).record(kind, 2, 3, 7, ticket, submitted, start - submitted, end - start)
        batches.append(
            batch.record(fmt.GPU_SETTLED, items[min(unreported)][0] if unreported else time).record(fmt.STATUS)
        )
    result = report(save(fmt.capture(*batches, Batch(time).record(fmt.EXIT))))

    (queue,) = result["queues"]
    span = items[-1][2] - items[0][0]
    assert queue["depth_max"] == max(sum(a <= moment < c for a, _, c in items) for moment, _, _ in items)
    assert queue["depth_mean"] == pytest.approx(sum(c - a for a, _, c in items) / span, abs=1e-5)
    assert queue["busy"] == pytest.approx(sum(c - b for _, b, c in items) / span, abs=1e-5)
    assert (queue["name"], queue["device_name"], result["open"]) == ("GPU0 s7", "Card", [])
    assert [(zone["name"], zone["kind"], zone["count"]) for zone in result["zones"]] == [
        ("void demo::spin<1>(long)", "gpu", 400)
    ]


def test_a_very_long_kernel_name_is_demangled():
    batch = Batch(SECOND).describe((fmt.GPU, "_Z1fI" + "4Tile" * 600 + "Evv"), (fmt.DEVICE, "Card"))
    result = report(save(fmt.capture(batch.record(fmt.GPU_ITEM, 2, 3, 7, 1, SECOND, 0, 5))))
    assert list(counts(result)) == [f"void f<{', '.join(['Tile'] * 600)}>()"]


def test_new_names_past_the_memory_cap_count_as_other():
    record("sh", "-c", f"for i in 1 2; do {EVENTS} many_names 50000; done")
    batches = [fmt.chunk(kind, body) for _, kind, body in fmt.chunks(Path("a.zt").read_bytes()) if kind == fmt.BATCH]
    done = zonetop("report", "--format=json", "--max-memory=32M", save(fmt.capture(*batches)))
    found = counts(json.loads(done.stdout))
    assert sum(found.values()) == 100_000 and found["(other)"] > 0 and "memory cap" in done.stderr


def test_a_quiet_second_copy_of_the_client_leaves_the_overhead_as_it_is():
    batches = [Batch(10**9).describe(), Batch(10**9, source=2)]
    batches[1].record(fmt.PROCESS, 1, 4001, 0, 0, text=b"made-up\0somewhere\0made-up")
    batches += [Batch(10**9 + step * 10**7).record(fmt.STATUS, 250_000) for step in range(1, 20)]
    Path("a.zt").write_bytes(fmt.capture(*batches))
    assert [process["overhead"] for process in report("a.zt")["processes"]] == [0.25]


@pytest.mark.parametrize("seed", range(6))
def test_records_of_samples_locks_and_memory_may_hold_anything(seed):
    chance = random.Random(seed)

    def number():
        return chance.choice([chance.randrange(8), chance.randrange(8) << 48 | 16, chance.getrandbits(64), 2**31 - 1])

    batches = [
        Batch(10**9).describe((fmt.ZONE, "known"), (7, "pool"), (8, "lock"), (9, "span")).run(10**9).begin(2, 1)
    ]
    batches[0].end(5).record(fmt.RUN_END).record(fmt.COUNT, 2, 1)
    for turn in range(1, 20):
        batches.append(Batch(10**9 + turn * 10**8))
        for _ in range(200):
            stack = b"".join(number().to_bytes(8, "little") for _ in range(chance.randrange(5)))
            text = chance.choice([stack, stack[1:], b"/lib\0name\0file\0" + b"7\0" * 9, b"\x1b[2J\xff"])
            fields = [number() for _ in range(chance.randrange(11))]
            batches[-1].record(chance.choice([fmt.RANGE, *range(28, 37)]), *fields, text=text)
        batches[-1].record(fmt.STATUS)
    Path("a.zt").write_bytes(fmt.capture(*batches))
    assert counts(report("a.zt"))["known"] >= 1
    assert "\x1b" not in zonetop("report", "a.zt").stdout
