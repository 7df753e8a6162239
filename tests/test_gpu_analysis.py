"""Idle time, verdicts, faults and steps: on captures from a real card, and on made-up ones."""

import json
import random
import struct
from pathlib import Path

import pytest

import capture
from capture import DEVICE, GPU, ZONE, Batch
from support import DATA, Terminal, by_name, counts, report, zonetop

MICROSECOND, MILLISECOND, SECOND = 10**3, 10**6, 10**9
START = 100 * SECOND
COPY, COMMUNICATION = 4, 8


@pytest.mark.parametrize("mode", ["full", "light"])
@pytest.mark.parametrize(
    "bound, ending",
    [
        ("gpu", "%"),
        ("launch", "while main was in update_each"),
        ("sync", "because main waits in check_convergence"),
        ("input", "while main was in load_batch"),
    ],
)
def test_each_example_gets_its_verdict(bound, ending, mode):
    result = report(DATA / f"h100-{bound}-{mode}.zt")
    (verdict,) = result["verdicts"]
    assert (verdict["bound"], verdict["estimated"]) == (bound, mode == "light")
    assert verdict["verdict"].endswith(ending) and ("~" in verdict["verdict"]) == (mode == "light")
    assert verdict["idle"] == pytest.approx(sum(row["share"] for row in result["idle"]), abs=1e-4)
    assert verdict["busy"] + verdict["idle"] == pytest.approx(1, abs=1e-5)
    assert by_name(result["zones"])["step"]["gpu_ns"] == pytest.approx(
        sum(row["total_ns"] for row in result["kernels"])
    )
    assert [row["name"] for row in result["frames"]] == ["auto: from NVTX range step"]


def test_an_unannotated_training_loop():
    result = report(DATA / "h100-train.zt")
    (verdict,), (steps,), (device,) = result["verdicts"], result["frames"], result["devices"]
    assert verdict["bound"] == "launch" and verdict["warm_up_ns"] > 10 * verdict["covered_ns"]
    assert steps["name"].startswith("auto: 268 kernels from ") and steps["count"] in (10, 11)
    assert (device["uuid"], device["name"]) == (verdict["uuid"], verdict["device_name"])


def test_a_fault_and_pc_samples():
    assert [(row["name"], row["launched_in"]) for row in report(DATA / "h100-fault.zt")["open"]] == [
        ("demo::fail(int*, bool)", "update")
    ]
    assert "unfinished on GPU0 s7: fail, launched by main in update" in zonetop("report", DATA / "h100-fault.zt").stderr
    stalls = report(DATA / "h100-stalls.zt")["stalls"]
    assert stalls[0]["line"].startswith("workloads.cu:") and stalls[0]["reason"] in ("long_scoreboard", "lg_throttle")
    assert sum(row["share"] for row in stalls) == pytest.approx(1, abs=1e-3)


class Job:
    """A made-up process whose main thread has zones, and launches work on two GPUs."""

    def __init__(self, *names):
        self.sites = {name: number for number, name in enumerate(["gpu0", "gpu1", *names], 2)}
        first = Batch(START).describe().record(capture.SETTINGS, text=b"frame=auto\n")
        for name, number in self.sites.items():
            kind = DEVICE if name.startswith("gpu") else ZONE if name.isupper() else GPU
            first.record(capture.SITE, number, kind, name == "gpu1", text=name.encode())
        self.first, self.time, self.stack, self.tickets = first, START, [], 0
        self.thread, self.stamped, self.items = Batch(START).run(START), START, []

    def steps(self):
        steps, self.stamped = self.time - self.stamped, self.time
        return steps

    def begin(self, name):
        self.stack.append(self.sites[name])
        self.thread.begin(self.sites[name], self.steps())

    def end(self):
        self.stack.pop()
        self.thread.end(self.steps())

    def spend(self, name, time):
        self.begin(name)
        self.time += time
        self.end()

    def launch(self, name, length, wait=0, device="gpu0", queue=7, flags=0, blocked=0, nodes=1, report=True):
        self.tickets += 1
        head = [self.sites[name], self.sites[device], queue, self.tickets, self.time]
        self.thread.record(capture.GPU_SUBMIT, *head, self.stack[-1] if self.stack else 0, nodes, steps=self.steps())
        origin = struct.pack(f"<{len(self.stack)}H", *self.stack)
        for node in range(nodes if report else 0):
            fields = [*head, wait + node * length, length, 4096 if flags & COPY else 0, flags, 4001, blocked]
            self.items.append((fields, origin))

    def save(self, items_first=False, ending=()):
        end = self.time + 3 * SECOND
        self.thread.record(capture.RUN_END, steps=self.steps())
        items = [Batch(START) for _ in range(len(self.items) // 1000 + 1)]
        for number, (fields, origin) in enumerate(self.items):
            items[number // 1000].record(capture.GPU_ITEM, *fields, text=origin)
        last = Batch(end)
        for kind, *fields in ending or [(capture.GPU_SETTLED, end)]:
            last.record(kind, *fields)
        last.record(capture.STATUS).record(capture.EXIT)
        middle = [*items, self.thread] if items_first else [self.thread, *items]
        Path("a.zt").write_bytes(capture.capture(self.first, *middle, last))
        return report("a.zt")


def idle_times(result):
    return {(row["name"], row["cause"], row["zone"]): row["idle_ns"] for row in result["idle"]}


@pytest.mark.parametrize("items_first", [False, True])
def test_idle_time_is_split_among_zones_and_causes(items_first):
    job = Job("k", "STEP", "LOAD", "DECODE", "ISSUE")
    job.launch("k", MILLISECOND)
    for _ in range(10):
        job.begin("STEP")
        job.begin("LOAD")
        job.time += 3 * MILLISECOND
        job.spend("DECODE", 5 * MILLISECOND)
        job.end()
        job.launch("k", 10 * MICROSECOND)
        job.spend("ISSUE", 30 * MICROSECOND)
        job.launch("k", MILLISECOND)
        job.end()
    result = job.save(items_first)
    assert idle_times(result) == {
        ("GPU0", "input", "DECODE"): 50 * MILLISECOND,
        ("GPU0", "input", "LOAD"): 20 * MILLISECOND,
        ("GPU0", "launch", "ISSUE"): 200 * MICROSECOND,
    }
    assert result["verdicts"][0]["verdict"] == "bound by input: idle 86%, 62% while main was in DECODE"
    assert {name: zone["gpu_ns"] for name, zone in by_name(result["zones"]).items()} == {
        "STEP": 10.1 * MILLISECOND,
        "LOAD": 0,
        "DECODE": 0,
        "ISSUE": 0,
        "k": None,
    }


def test_a_wait_takes_the_blame_for_later_gaps_up_to_its_own_length():
    job = Job("k")
    for launch in range(6):
        job.launch("k", 10 * MICROSECOND, blocked=50 * MICROSECOND if launch == 1 else 0)
        job.time += 30 * MICROSECOND
    assert idle_times(job.save()) == {("GPU0", "sync", ""): 50 * MICROSECOND, ("GPU0", "launch", ""): 50 * MICROSECOND}


def test_a_pause_before_a_new_kernel_is_warm_up_and_a_later_one_is_not():
    job = Job("k", "new", "copy")
    for name, pause in ("copy", 4 * SECOND), ("copy", SECOND), ("k", 0), ("new", SECOND), ("k", 0):
        job.launch(name, MILLISECOND, flags=COPY * (name == "copy"))
        job.time += MILLISECOND + pause
    (verdict,) = job.save()["verdicts"]
    assert (verdict["warm_up_ns"], verdict["covered_ns"]) == (5 * SECOND, SECOND + 5 * MILLISECOND)
    assert verdict["verdict"].endswith("(besides 5.0 s of warm-up)")


@pytest.mark.parametrize("seed", range(4))
def test_busy_time_equals_a_naive_union_on_each_device(seed):
    generator, job, cells = random.Random(seed), Job("k"), {"gpu0": {}, "gpu1": {}}
    for _ in range(300):
        job.time += generator.randrange(1, 30) * MICROSECOND
        device, flags = generator.choice(list(cells)), generator.choice([0, COPY, COMMUNICATION])
        wait, length = generator.randrange(100), generator.randrange(1, 40)
        job.launch("k", length * MICROSECOND, wait * MICROSECOND, device, generator.randrange(1, 4), flags)
        for cell in range(job.time // MICROSECOND + wait, job.time // MICROSECOND + wait + length):
            cells[device][cell] = min(flags, cells[device].get(cell, flags))
    generator.shuffle(job.items)
    verdicts = by_name(job.save()["verdicts"])
    for device, busy in cells.items():
        verdict, span = verdicts[device.upper()], max(busy) + 1 - min(busy)
        assert verdict["covered_ns"] == span * MICROSECOND
        for key, flags in ("compute", 0), ("copy", COPY), ("communication", COMMUNICATION):
            assert verdict[key] == pytest.approx(list(busy.values()).count(flags) / span, abs=1e-6)


@pytest.mark.parametrize("items_first", [False, True])
def test_a_graph_is_as_deep_as_its_nodes(items_first):
    job = Job("k")
    for _ in range(100):
        job.launch("k", 100 * MICROSECOND, nodes=3)
        job.time += MILLISECOND
    result = job.save(items_first)
    (queue,) = result["queues"]
    assert (counts(result), queue["depth_max"], result["open"]) == ({"k": 300}, 3, [])


def test_stuck_work_is_named_once_and_what_a_wait_saw_finish_is_not():
    job = Job("early", "small", "stuck", "SOLVE")
    job.launch("early", 0, report=False)
    job.time += MILLISECOND
    job.thread.record(capture.GPU_DONE, job.time, job.sites["gpu0"], 0)
    for _ in range(30):
        job.launch("small", 0, report=False)
    job.time += MILLISECOND
    job.begin("SOLVE")
    job.launch("stuck", 0, report=False)
    result = job.save(ending=[(capture.STATUS,)])
    assert counts(result) == {"early": 1, "SOLVE": 1}
    (notice,) = zonetop("report", "a.zt").stderr.splitlines()
    assert notice.endswith("GPU0 s7: small (30 times), launched by main; then stuck, launched by main in SOLVE")


@pytest.mark.parametrize(
    "step, every_tenth, period",
    [
        ("load " + "a b c d " * 30 + "loss " + "e f " * 30 + "optimise", "", 183),
        ("load " + "a b c d " * 30 + "loss sample", "log", 123),
        ("load a b c d e f loss a b c d e f optimise a b c d e f", "log", 21),
        ("a a b b", "", 4),
    ],
)
def test_the_step_is_neither_a_layer_nor_the_logging(step, every_tenth, period):
    job = Job(*set(step.split()), "log")
    for number in range(60):
        job.time += 400 * MICROSECOND
        for name in step.split() + every_tenth.split() * (number % 10 == 0):
            job.launch(name, 10 * MICROSECOND)
            job.time += 20 * MICROSECOND
    (steps,) = job.save()["frames"]
    assert steps["name"].split()[:1] + steps["name"].split()[2:] == ["auto:", "kernels", "from", step.split()[0]]
    assert int(steps["name"].split()[1]) in (period, period + 1) and steps["count"] in (58, 59)


def test_work_that_does_not_repeat_has_no_steps():
    generator, names = random.Random(1), [f"k{number}" for number in range(40)]
    job = Job(*names)
    for _ in range(3000):
        job.launch(generator.choice(names), 10 * MICROSECOND)
        job.time += 100 * MICROSECOND
    assert job.save()["frames"] == []


def test_any_numbers_in_gpu_records_are_survived(start):
    generator = random.Random(5)
    batch = (
        Batch(START).describe((GPU, "k"), (DEVICE, "card"), (ZONE, "z")).record(capture.SETTINGS, text=b"frame=auto\n")
    )
    batch.run(START)
    for _ in range(2000):
        fields = [
            generator.choice([0, 1, 2, 3, 4, START, START + 5000, 2**31, 2**63, 2**64 - 1]) for _ in range(18)
        ]
        kind = generator.choice([*range(capture.GPU_SUBMIT, capture.READING), capture.STATUS])
        batch.record(kind, *fields, text=generator.randbytes(generator.randrange(9)))
    readings = Batch(START, source=0).record(capture.READING, *[2**64 - 1] * 18, text=b"u\0\xff\x1b\0\t\n1\t\t\n")
    Path("a.zt").write_bytes(capture.capture(batch, readings))
    assert len(json.loads(zonetop("report", "--format=json", "a.zt").stdout)["devices"]) == 1
    start(Terminal, "view", "a.zt").press("4").expect("Queues")


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_the_gpu_view(start, size):
    terminal = start(Terminal, "view", DATA / "h100-input-full.zt", size=size)
    terminal.expect("bound by input")
    terminal.press("4")
    terminal.expect("H100", "bound by input: idle", "s7", "wait", "input  main    load_batch", "train", "memcpy HtoD")
    terminal.press(*["Enter"] * (1 if size[1] < 34 else 0)).expect("grid 4096x1x1   block 256x1x1", "occupancy 100%")
    terminal.press("Enter").expect("launched by main in step")
    terminal.press("o").expect("─ step ─", "NVTX")
    terminal.press("4")
    for width, height in (40, 10), (63, 12), (131, 35), (250, 70):
        terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.expect("bound by input")


def test_stall_reasons_and_source_lines_on_screen(start):
    terminal = start(Terminal, "view", DATA / "h100-stalls.zt", size=(80, 24))
    terminal.expect("gather")
    terminal.press("4", "Enter").expect("STALL REASON", "long_scoreboard", "workloads.cu:")
