"""Stack samples of unmodified Python."""

from pathlib import Path

import pytest

from support import BUILD, PYTHONS, by_name, either_sampler, functions, record

pytestmark = pytest.mark.parametrize("python", PYTHONS)

PRELUDE = """\
import time
def spin(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        for _ in range(20000): pass
"""
SPINNING_LINE = 5


def sample(python, script, **options):
    Path("job.py").write_text(PRELUDE + script)
    return record(python, "job.py", **options)


@either_sampler
def test_functions_and_lines_take_the_interpreters_place(python, under):
    script = """\
class Model:
    def größe(self):
        spin(0.6)
def numbers():
    yield spin(0.2)
def train():
    Model().größe()
    sorted([1], key=lambda _: list(numbers()))
train()
"""
    found = functions(sample(python, script, under=under, settings=["sample_hz=500"]))
    method = found.get("Model.größe") or found["größe"]
    assert method["total_share"] == pytest.approx(0.75, abs=0.1) and method["line"].endswith("job.py:8")
    assert found["numbers"]["total_share"] == pytest.approx(0.25, abs=0.1)
    assert found["spin"]["line"].endswith(f"job.py:{SPINNING_LINE}") and found["train"]["total_share"] > 0.85
    assert found.get("_PyEval_EvalFrameDefault", {"total_share": 0})["total_share"] < 0.05


def test_native_code_is_shown_under_the_python_that_called_it(python):
    script = """\
import os, zlib
def squeeze(data):
    while time.thread_time() < 0.6:
        zlib.compress(data)
squeeze(os.urandom(1 << 20))
"""
    found = functions(sample(python, script))
    assert found["squeeze"]["total_share"] > 0.7 and found["deflate"]["total_share"] > 0.6


@either_sampler
def test_a_blocked_thread_is_found_in_its_python_function(python, under):
    script = """\
import ctypes, threading
def load_batch():
    ctypes.CDLL(None).prctl(15, b"loader")
    time.sleep(600)
threading.Thread(target=load_batch, daemon=True).start()
time.sleep(0.1)
spin(0.6)
"""
    assert by_name(sample(python, script, under=under)["threads"])["loader"]["waiting_in"].startswith("load_batch")


@either_sampler
def test_forked_workers_are_sampled(python, under):
    script = """\
import multiprocessing
def augment(_):
    spin(0.4)
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(augment, range(2), 1)
"""
    assert functions(sample(python, script, under=under))["augment"]["total"] > 50


@either_sampler
def test_no_call_is_interrupted(python, under):
    script = """\
import ctypes
usleep = ctypes.CDLL(None).usleep
interrupted = 0
while time.thread_time() < 0.7:
    interrupted += usleep(1) != 0
    sum(range(300))
print(interrupted)
"""
    assert sample(python, script, under=under, settings=["sample_hz=10000"])["stdout"] == "0\n"


def test_deep_recursion_is_marked(python):
    script = """\
def descend(levels):
    return descend(levels - 1) if levels else spin(0.5)
descend(900)
"""
    found = functions(sample(python, script))
    assert found["[truncated]"]["total_share"] > 0.8 and found["descend"]["total_share"] > 0.8


def test_code_that_is_freed_never_lends_its_name_to_other_code(python):
    script = """\
for round in range(300):
    scope = {}
    for name, turns in ("heavy", 100000), ("light", 0):
        exec(f"def {name}():\\n    for _ in range({turns}): pass\\n{name}()", scope)
        scope.clear()
"""
    found = functions(sample(python, script, settings=["sample_hz=1000"]))
    share = {name: found.get(name, {"self_share": 0})["self_share"] for name in ("light", "heavy", "[unknown]")}
    assert share["light"] < 0.02 and share["heavy"] + share["[unknown]"] > 0.7


def train(python, loading):
    script = f"""\
import ctypes
gpu = ctypes.CDLL("{BUILD}/tests/vulkan/steps.so")
def load_batch():
    {loading}
def build_model():
    gpu.start()
def report_loss():
    spin(0.002)
build_model()
for _ in range(40):
    load_batch()
    gpu.step()
    report_loss()
import os; os._exit(0)
"""
    return sample(python, script)


@pytest.mark.parametrize("loading", ["time.sleep(0.04)", "for _ in range(3_000_000): pass"])
def test_an_idle_gpu_is_blamed_on_the_loader_by_name(python, loading):
    result = train(python, loading)
    worst = result["idle"][0]
    assert worst["function"].startswith("load_batch") and worst["estimated"] and worst["share"] > 0.5
    assert "load_batch" in result["verdicts"][0]["verdict"]


def test_gpu_memory_is_a_pool_with_python_sites(python):
    result = train(python, "time.sleep(0.005)")
    assert 64 << 20 <= result["pools"][0]["live_bytes"] < 65 << 20
    assert result["allocations"][0]["site"].startswith("build_model ")
