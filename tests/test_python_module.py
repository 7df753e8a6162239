"""The Python module, and the spans and fibers of the C client."""

import json
import shutil
import sys
import textwrap
from pathlib import Path

import lz4.block
import pytest

from capture import BATCH, RANGE, SITE, chunks
from support import BUILD, PYTHONS, SOURCE, Terminal, by_name, counts, record, report, run
from test_packaging import make, unpacked  # noqa: F401

MODULES = BUILD / "lib/zonetop/python"
SPANS = BUILD / "tests/spans"
EXACT = ["zones=all", "overflow=wait"]
PREAMBLE = "import asyncio, contextlib, inspect, json, os, threading, time; from zonetop import *\n"

needs_module = pytest.mark.skipif(not MODULES.exists(), reason="no Python.h")


def write_program(source):
    Path("program.py").write_text(PREAMBLE + textwrap.dedent(source))


@pytest.fixture(params=[pytest.param(python, marks=needs_module) for python in PYTHONS])
def python(request, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(MODULES))
    return [request.param, "-B", "-X", "dev", "-W", "error"]


@pytest.fixture
def profile(python):
    """The report of a program, which must write nothing to stderr."""

    def record_source(source):
        write_program(source)
        result = record("sh", "-c", '"$@" 2>errors', "sh", *python, "program.py", settings=EXACT, status=None)
        assert Path("errors").read_text() == ""
        assert result["stdout"].endswith("done\n") and result["lost"] == 0 and result["open"] == []
        return result

    return lambda source: record_source(textwrap.dedent(source) + "\nprint('done')")


def numbers(data, at=0):
    """Each number of a column, with the offset that follows it."""
    while at < len(data):
        first = data[at]
        size = 0 if first < 224 else 1 if first < 248 else first - 247
        rest = int.from_bytes(data[at + 1 : at + 1 + size], "little")
        at += 1 + size
        yield (first if first < 224 else 224 + (first - 224) * 256 + rest if first < 248 else rest), at


def records():
    """The source, kind, fields and text of each record in the capture."""
    for body in (body for _, kind, body in chunks(Path("a.zt").read_bytes()) if kind == BATCH):
        raw = lz4.block.decompress(body[32:], int.from_bytes(body[8:12], "little"))
        sizes = [number for _, number in zip(range(5), numbers(raw))]
        at, columns = sizes[-1][1], []
        for size, _ in sizes:
            columns.append(raw[at : (at := at + size)])
        ops, fields = ((number for number, _ in numbers(columns[index])) for index in (0, 3))
        at = 0
        for op in ops:
            if op == 1:
                kind, values = next(fields), [next(fields) for _ in range(next(fields))]
                yield body[16:24], kind, values, columns[4][at : (at := at + next(fields))]
            elif op == 2:
                next(fields), next(fields)


def sites():
    """The name, file and line of each site, by source and id."""
    return {
        (source, values[0]): (*text.decode(errors="replace").split("\0"), values[2])
        for source, kind, values, text in records()
        if kind == SITE
    }


def rows():
    """For each name that had spans, their rows, in the order in which a thread ended them."""
    names, found = sites(), {}
    for source, kind, values, _ in records():
        if kind == RANGE:
            found.setdefault(names[source, values[0]][0], []).append([*values, 0][2])
    return found


def assert_children(result, parent, *children):
    zones = by_name(result["zones"])
    inside = zones[parent]["total_ns"] - zones[parent]["self_ns"]
    assert inside == pytest.approx(sum(zones[child]["total_ns"] for child in children), abs=2 + len(children))


def test_zones_frames_plots_and_messages(profile):
    result = profile(
        """
        for step in range(5):
            with zone("outer"):
                with zone("inner"), zone("innermost"):
                    plot("level", step)
            frame()
            frame("epoch")
        message("100%s")
    """
    )
    assert counts(result) == {"outer": 5, "inner": 5, "innermost": 5} and rows() == {}
    assert_children(result, "outer", "inner")
    assert_children(result, "inner", "innermost")
    assert {row["name"]: row["count"] for row in result["frames"]} == {"frame": 5, "epoch": 5}
    assert result["plots"] == [{"name": "level", "count": 5, "last": 4, "min": 0, "mean": 2, "max": 4}]
    assert [message["text"] for message in result["messages"]] == ["100%s"]


def test_zones_carry_the_python_file_and_line(profile):
    profile(
        """
        with zone("block"): pass
        @zone
        def function(): pass
        @zone
        async def coroutine(): pass
        function(), asyncio.run(coroutine())
        span("explicit").begin().end()
    """
    )
    lines = {name: line for name, file, line in sites().values() if file.endswith("/program.py")}
    assert lines == {"block": 3, "function": 4, "coroutine": 6, "explicit": 9}


def test_a_decorated_function_passes_for_the_original(profile):
    result = profile(
        """
        import gc, pickle, weakref
        @zone
        def add(a: int, *, b=2) -> int:
            "Adds."
            return a + b
        class Model:
            @zone("named")
            def method(self, x): return self, x
            @zone
            @classmethod
            def build(cls): return cls
            @staticmethod
            @span
            def helper(x): return x
            @property
            @zone
            def size(self): return 3
        model = Model()
        bound = model.method
        assert add(1) == 3 and add(a=1, b=5) == 6
        assert (add.__name__, add.__doc__, add.__module__) == ("add", "Adds.", "__main__")
        assert str(inspect.signature(add)) == "(a: int, *, b=2) -> int" and str(inspect.signature(bound)) == "(x)"
        assert inspect.isfunction(add) and pickle.loads(pickle.dumps(add)) is add
        assert model.method(1) == bound(1) == Model.method(model, 1) == (model, 1)
        assert model.build() is Model and model.helper(4) == 4 and model.size == 3 and zone(len)("ab") == 2
        def make_cycle():
            @zone
            def again(): return again
            return weakref.ref(again())
        reference = make_cycle()
        gc.collect()
        assert reference() is None
    """
    )
    once = ["Model.build", "Model.helper", "Model.size", "len", "make_cycle.again"]
    assert counts(result) == {"add": 2, "named": 3} | dict.fromkeys(once, 1)
    assert list(rows()) == ["Model.helper"]


def test_decorated_coroutines_and_generators_keep_their_protocols(profile):
    result = profile(
        """
        @zone
        def generator():
            try:
                return (yield 1)
            except KeyError:
                yield "caught"
        @zone
        async def coroutine(x):
            await asyncio.sleep(0)
            return x
        closed, kept = [], []
        @span
        async def stream():
            try:
                yield (yield 1)
            except KeyError:
                yield "caught"
            finally:
                await asyncio.sleep(0)
                closed.append(True)
        assert inspect.isgeneratorfunction(generator) and inspect.iscoroutinefunction(coroutine)
        assert inspect.isasyncgenfunction(stream) and str(inspect.signature(coroutine)) == "(x)"
        def delegate():
            yield (yield from generator())
        first, second = delegate(), generator()
        assert [next(first), next(second), first.send(7), second.throw(KeyError())] == [1, 1, 7, "caught"]
        second.close()
        async def main():
            assert await asyncio.gather(coroutine(1), coroutine(2)) == [1, 2]
            assert [item async for item in stream()] == [1, None]
            a, b = stream(), stream()
            assert [await anext(a), await anext(b), await a.asend(7), await b.athrow(KeyError())] == [1, 1, 7, "caught"]
            await a.aclose()
            kept.append(b)  # for the loop to close
        asyncio.run(main())
        assert len(closed) == 3
    """
    )
    assert counts(result) == {"generator": 2, "coroutine": 2, "stream": 3}
    assert rows() == {"generator": [0, 1], "coroutine": [0, 1], "stream": [0, 0, 1]}


def test_exceptions_pass_through(profile):
    result = profile(
        """
        @zone
        def fail(): raise KeyError("mine")
        async def main():
            async with span("async"):
                with zone("block"), span("request"):
                    fail()
        for _ in range(3):
            try:
                asyncio.run(main())
            except KeyError as error:
                message(error.args[0])
    """
    )
    assert counts(result) == dict.fromkeys(["async", "block", "request", "fail"], 3)
    assert [message["text"] for message in result["messages"]] == ["mine"] * 3


def test_only_blocks_that_can_be_suspended_become_spans(profile):
    result = profile(
        """
        async def items():
            with zone("yield"):
                yield
        async def task():
            with zone("await"):
                with zone("before"): pass
                await asyncio.sleep(0)
            with zone("in handler"):
                try:
                    raise KeyError
                except KeyError:
                    await asyncio.sleep(0)
            with zone("in inner block"), contextlib.nullcontext():
                await asyncio.sleep(0)
            with zone("async for"):
                async for _ in items():
                    await asyncio.sleep(0)
            async with zone("async with"):
                await asyncio.sleep(0)
            with contextlib.ExitStack() as stack:
                stack.enter_context(zone("stacked"))
                await asyncio.sleep(0)
            try:
                with zone("after"):
                    with zone("leaf"): pass
            finally:
                await asyncio.sleep(0)
        async def main():
            await asyncio.gather(task(), task())
        with zone("loop"):
            asyncio.run(main())
    """
    )
    suspended = ["yield", "await", "in handler", "in inner block", "async for", "async with", "stacked"]
    assert counts(result) == {"loop": 1} | dict.fromkeys([*suspended, "before", "after", "leaf"], 2)
    assert rows() == dict.fromkeys(suspended, [0, 1])
    assert_children(result, "loop", "before", "after")
    assert_children(result, "after", "leaf")


@needs_module
def test_under_gevent_any_block_can_be_suspended(monkeypatch):
    pytest.importorskip("gevent")
    monkeypatch.setenv("PYTHONPATH", str(MODULES))
    write_program(
        """
        import gevent
        @zone
        def serve():
            with zone("wait"):
                gevent.sleep(0)
        gevent.joinall([gevent.spawn(serve) for _ in range(3)])
    """
    )
    assert counts(record(sys.executable, "-B", "program.py", settings=EXACT)) == {"serve": 3, "wait": 3}
    assert rows() == {"serve": [0, 1, 2], "wait": [0, 1, 2]}


def test_leaving_on_another_thread_disturbs_neither(profile):
    result = profile(
        """
        def generator():
            with zone("moved"):
                yield
        def finish():
            with zone("there"):
                next(suspended, None), by_hand.__exit__(None, None, None), request.end(), request.end()
                with zone("there after"): pass
        with zone("here"):
            suspended, by_hand, request = generator(), zone("by hand"), span("request").begin()
            next(suspended), by_hand.__enter__()
            thread = threading.Thread(target=finish)
            thread.start(), thread.join()
            by_hand.__exit__(None, None, None)
            span("dropped").begin()
            with zone("here after"): pass
    """
    )
    assert set(counts(result).values()) == {1} and len(counts(result)) == 8
    assert set(rows()) == {"moved", "by hand", "request", "dropped"}
    assert_children(result, "here", "here after")
    assert_children(result, "there", "there after")


def test_one_object_may_be_entered_many_times_at_once(profile):
    result = profile(
        """
        shared, request, barrier = zone("shared"), span("request"), threading.Barrier(4)
        def descend(depth):
            with shared:
                descend(depth - 1) if depth else barrier.wait()
        def work():
            with zone("work"):
                for _ in range(10):
                    descend(9)
                    with zone("after"): pass
        threads = [threading.Thread(target=work) for _ in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        def hold():
            with request:
                yield
        held = [hold() for _ in range(3)]
        for index in (0, 1, 2, 1, 0, 2):
            next(held[index], None)
    """
    )
    assert counts(result) == {"shared": 400, "work": 4, "after": 40, "request": 3}
    assert rows() == {"request": [1, 0, 2]}
    assert_children(result, "work", "shared", "after")


def test_recursion_past_the_depth_limit_is_still_counted(profile):
    result = profile(
        """
        @zone
        def descend(depth):
            with zone("block"):
                return depth and descend(depth - 1)
        descend(149)
    """
    )
    assert counts(result) == {"descend": 128, "block": 128, "(other)": 44}


REQUESTS = """
    inner, outer = [], []
    async def serve(number, everyone):
        before = time.monotonic_ns()
        async with span("request"):
            start = time.monotonic_ns()
            await everyone.wait()
            await asyncio.sleep(number * 37 % 100 / 1000)
            with zone("reply"): pass
            inner.append(time.monotonic_ns() - start)
        outer.append(time.monotonic_ns() - before)
    async def main():
        everyone = asyncio.Event()
        tasks = [asyncio.create_task(serve(number, everyone)) for number in range(100)]
        await asyncio.sleep(0)
        everyone.set()
        await asyncio.gather(*tasks)
    asyncio.run(main())
    print(json.dumps([sorted(inner), sorted(outer)]))
"""


def test_a_hundred_interleaved_requests(profile):
    result = profile(REQUESTS)
    assert counts(result) == {"request": 100, "reply": 100}
    assert sorted(rows()["request"]) == list(range(100)) != rows()["request"]

    # Each span lies between the program's two measures of it, however slow the machine is.
    inner, outer = json.loads(result["stdout"].splitlines()[0])
    request = by_name(result["zones"])["request"]
    assert sum(inner) <= request["total_ns"] <= sum(outer)
    assert inner[0] <= request["min_ns"] <= outer[0] and inner[-1] <= request["max_ns"] <= outer[-1]
    for percent in (50, 99):
        assert 0.97 * inner[percent - 1] <= request[f"p{percent}_ns"] <= 1.03 * outer[percent]


def test_forked_children_record_their_own(profile):
    result = profile(
        """
        import multiprocessing, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        @zone
        def work(number):
            with span("item"):
                return number
        with zone("around"), span("job"):
            child = os.fork()
            work(0)
        if not child:
            os._exit(0)
        os.waitpid(child, 0)
        with zone("pool"), multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, range(20)) == list(range(20))
    """
    )
    assert counts(result) == {"around": 1, "job": 1, "pool": 1, "work": 22, "item": 22}


def test_any_str_is_a_name_and_nothing_else_is(profile):
    result = profile(
        r"""
        import enum
        class Stage(str, enum.Enum):
            LOAD = "load"
        for name in ["a\0b", "a\0c", "lone\ud800", "größe", Stage.LOAD, "x" * 1_000_000]:
            with zone(name), span(name):
                zone(name)(len)("")
            frame(name), plot(name, 1), message(name)
        message("€" * 1_000_000), frame("€" * 1_000_000), frame("")
        wrong = [(call, value) for call in (zone, span, frame, message, zone("x")) for value in (1, b"x", None, int)]
        for call, *arguments in [*wrong, (plot, 1, 1), (plot, "x", "1"), (plot, "x"), (frame, "x", "y"), (Region,)]:
            try:
                call(*arguments)
            except TypeError:
                continue
            raise AssertionError((call, arguments))
    """
    )
    names = [r"a\x00b", r"a\x00c", r"lone\ud800", "größe", "load"]
    for kind, calls in ("cpu", 2), ("span", 1):
        found = {row["name"]: row["count"] for row in result["zones"] if row["kind"] == kind}
        assert [found.pop(name) for name in names] == [calls] * 5
        assert [(name[:100], count) for name, count in found.items()] == [("x" * 100, calls)]
    assert [message["text"] for message in result["messages"]][:5] == names
    assert (len(result["frames"]), len(result["plots"]), len(result["messages"])) == (8, 6, 7)


def test_ever_new_names_and_code_take_bounded_memory(python):
    write_program(
        """
        import gc, sys
        code = compile("with zone(name), span(name): plot(name, 1)", "made", "exec")
        def churn(start):
            for number in range(start, start + 16384):
                exec(code.replace(), globals(), {"name": f"request\\0{number}"})
            gc.collect()
            return sys.getallocatedblocks()
        print(churn(0), churn(100_000))
    """
    )
    first, second = map(int, run(*python, "program.py").stdout.split())
    assert second - first < 100


def test_the_timeline_gives_spans_a_lane(python, start):
    write_program(REQUESTS)
    record(*python, "program.py")
    screen = start(Terminal, "view", "a.zt", size=(160, 48)).press("2").expect("─ Timeline", "request")
    assert sum("request" in line for line in screen.splitlines()) > 10


def check_import(*command):
    write_program('with zone("found"): pass')
    assert counts(record(*command, "program.py")) == {"found": 1}


@pytest.fixture
def environment(tmp_path):
    """The interpreter of a new virtual environment, which has the system's pip."""
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", "venv")
    return tmp_path / "venv/bin/python"


@needs_module
def test_make_installs_it_into_an_environment(environment, tmp_path):
    where = [f"PREFIX={tmp_path}/venv", f"MODULE_PYTHONS={environment}"]
    make("install", *where)
    assert run(environment, "-c", "import zonetop; print(zonetop.__file__)").stdout.startswith(f"{tmp_path}/venv/")
    check_import(environment)
    make("uninstall", *where)
    assert [path for path in Path("venv").rglob("*zonetop*") if not path.is_dir()] == []


@needs_module
def test_the_tarball_carries_it(unpacked, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PYTHONPATH", f"{unpacked}/lib/zonetop/python")
    write_program('with zone("found"): print(open("/proc/self/maps").read())')
    for launcher in [[], [unpacked / "bin/zonetop", "record", "-o", "a.zt", "--"]]:
        maps = run(*launcher, sys.executable, "program.py").stdout
        assert {word for word in maps.split() if "libzonetop.so" in word} == {f"{unpacked}/lib/libzonetop.so.0"}
    assert counts(report("a.zt")) == {"found": 1} and not list(unpacked.rglob("*.pth"))


@needs_module
def test_pip_builds_it(environment):
    pytest.importorskip("pip"), pytest.importorskip("wheel")
    for name in ["python", "libclient/include"]:
        shutil.copytree(SOURCE / name, f"source/{name}")
    shutil.copy(SOURCE / "VERSION", "source")
    Path("source/build").symlink_to(BUILD)
    run(environment, "-m", "pip", "install", "--no-index", "--no-build-isolation", "-I", "source/python")
    check_import(environment)
    assert list(Path("venv").rglob("zonetop/py.typed"))


def test_c_spans_end_once_on_any_thread_and_free_their_rows():
    assert counts(record(SPANS, "raced", 100, settings=EXACT)) == {"request": 200}
    assert sorted(rows()["request"]) == sorted(2 * list(range(100)))


def test_c_spans_past_the_rows_share_the_last():
    assert counts(record(SPANS, "raced", 300, settings=EXACT)) == {"request": 600}
    assert sorted(rows()["request"]) == sorted(2 * [min(row, 255) for row in range(300)])


def test_a_forked_child_has_none_of_its_parents_spans():
    assert counts(record(SPANS, "forked", 3, settings=EXACT)) == {"request": 4}
    assert sorted(rows()["request"]) == [0, 0, 1, 2]


def test_fibers_keep_their_zones_from_thread_to_thread():
    result = record(SPANS, "migrating", 5, settings=EXACT)
    assert counts(result) == {"red": 1, "blue": 1, "red step": 5, "blue step": 5, "schedule": 6, "between": 12}
    assert result["open"] == []
    assert_children(result, "red", "red step")
    assert_children(result, "blue", "blue step")
    assert_children(result, "schedule", "between")


def test_two_threads_in_one_fiber_lose_nothing():
    assert counts(record(SPANS, "crowded", 1_000_000, settings=EXACT)) == {"step": 2_000_000}


def test_a_span_is_apart_from_a_zone_of_its_name(python):
    write_program('with span("job"), zone("job"): pass')
    rows = record(*python, "program.py")["zones"]
    assert [(row["kind"], row["count"], row["self_ns"] is None) for row in rows] == [
        ("cpu", 1, False),
        ("span", 1, True),
    ]
