"""Vulkan work in captures that are written from zonetop-capture(5) alone."""

import json
import random
from pathlib import Path

from capture import COUNT, DEVICE, FRAME, GPU, GPU_ITEM, STATUS, Batch, capture
from support import by_name, report, zonetop

FRAME_MARK, GPU_ACTION, LABEL, VULKAN = 12, 26, 5, 2
TIMED, SAMPLE = 32, 1024
SUBMISSION, DISPATCH = 2048, 2048 << 6
SITES = [(DEVICE, "card"), (FRAME, "present"), (GPU, "submission"), (GPU, "blur"), (LABEL, "vkCmdOdd a -b @c #d")]
CARD, PRESENT, WHOLE, BLUR, TEMPLATE = range(2, 7)
START = 10**9


def vulkan_batch():
    return Batch(START).describe(*SITES).record(STATUS, *[0] * 6, 3, 1, 0, 0, VULKAN).run(START)


def add_frame(batch, number, length, flags):
    """A frame of a millisecond, with one dispatch."""
    where = [CARD, 1 << 32, number, START + number * 10**6, 1000, length, 0]
    arguments = [7 | (2**32 - 3) << 32, BLUR | 5 << 32, 1]
    batch.record(GPU_ITEM, WHOLE, *where, SUBMISSION)
    batch.record(GPU_ACTION, 0, *where, SUBMISSION | TIMED)
    batch.record(GPU_ACTION, BLUR, *where, DISPATCH | flags, 1, WHOLE, TEMPLATE, *arguments)
    batch.record(FRAME_MARK, PRESENT, 10**6, START + (number + 1) * 10**6, steps=10**6)


def test_a_slow_start_stands_only_for_itself():
    batch = vulkan_batch()
    for number in range(100):
        flags = TIMED if number == 0 else TIMED | SAMPLE if number % 10 == 0 else 0
        add_frame(batch, number, 900_000 if number == 0 else 10_000, flags)
    Path("a.zt").write_bytes(capture(batch.record(COUNT, BLUR, 100)))
    blur = by_name(report("a.zt")["zones"])["blur"]
    assert (blur["count"], blur["total_ns"], blur["estimated"]) == (100, 900_000 + 99 * 10_000, True)
    _, event = json.loads(zonetop("report", "--format=json", "--frame=11", "a.zt").stdout)["events"]
    assert (event["command"], event["arguments"]) == ("vkCmdOdd", f"a=7, b=-3, c=blur, d={2**32 + 5}")
    assert (event["start_ns"], event["time_ns"]) == (1000, 10_000)


def test_any_actions_can_be_listed():
    dice = random.Random(1)
    for _ in range(30):
        batch = vulkan_batch()
        add_frame(batch, 0, 5000, TIMED)
        for _ in range(50):
            fields = [dice.choice([dice.randrange(8), dice.getrandbits(dice.randrange(1, 65))]) for _ in range(20)]
            fields[1:5] = dice.choice([fields[1:5], [CARD, 1 << 32, 0, START]])
            batch.record(GPU_ACTION, *fields, text=dice.randbytes(dice.randrange(40)))
        Path("a.zt").write_bytes(capture(batch))
        assert by_name(report("a.zt")["zones"])["blur"]["count"] >= 1
        events = json.loads(zonetop("report", "--format=json", "--frame=slowest", "a.zt").stdout)["events"]
        assert [event["id"] for event in events] == list(range(1, len(events) + 1)) and len(events) > 2
