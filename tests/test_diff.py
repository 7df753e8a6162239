"""zonetop diff, on captures whose lengths are drawn at random."""

import json
import random
from pathlib import Path

import pytest

import capture as fmt
from support import EVENTS, by_name, record, zonetop


def write(path, **zones):
    batch = fmt.Batch(10**12).describe(*((fmt.ZONE, name) for name in zones)).run(10**9)
    for site, lengths in enumerate(zones.values(), 2):
        for length in lengths:
            batch.begin(site, 100).end(int(length))
    batch.record(fmt.RUN_END).record(fmt.EXIT)
    Path(path).write_bytes(fmt.capture(batch))


def draw(chance, count, spread, scale=1):
    return [1e5 * scale * chance.lognormvariate(0, spread) for _ in range(count)]


def verdicts(*flags, status=0):
    result = json.loads(zonetop("diff", "--format=json", *flags, "base.zt", "new.zt", status=status).stdout)
    return {row["name"]: row["verdict"] for row in result["changes"]}


@pytest.mark.parametrize("seed", range(5))
def test_noise_never_fails(seed):
    chance = random.Random(seed)
    shapes = [(count, spread) for count in (1, 3, 10, 100, 2000) for spread in (0.01, 0.1, 1)]
    for path in "base.zt", "new.zt":
        write(path, **{f"{count} {spread}": draw(chance, count, spread) for count, spread in shapes})
    assert set(verdicts("--fail-over=2").values()) <= {"same", "unsure"}


def test_each_change_gets_its_verdict():
    chance = random.Random(1)
    steady = {name: draw(chance, 2000, 0.02) for name in ("same", "slower", "faster", "slower tail", "removed")}
    write("base.zt", **steady, unsure=[1000])
    changed = {"slower": draw(chance, 2000, 0.02, 1.05), "faster": draw(chance, 2000, 0.02, 0.9)}
    changed["slower tail"] = draw(chance, 1940, 0.02) + draw(chance, 60, 0.02, 3)
    write("new.zt", **changed, same=draw(chance, 2000, 0.02), added=[1000], unsure=[2000])
    found = verdicts("--fail-over=2", status=1)
    assert list(found) == list(found.values()) == "slower,slower tail,faster,added,removed,unsure,same".split(",")
    assert verdicts("--fail-over=10", "--filter=slower", "--top=1", status=1) == {"slower tail": "slower tail"}
    assert verdicts("--fail-over=300")["slower"] == "same"
    assert verdicts()["faster"] == "faster"


def test_a_real_capture_is_the_same_as_itself():
    zones = by_name(record(EVENTS, "basic", 50)["zones"])
    result = json.loads(zonetop("diff", "--format=json", "--fail-over=0", "a.zt", "a.zt").stdout)
    assert result["complete"] and {row["kind"] for row in result["changes"]} == {"cpu", "frame"}
    outer = by_name(result["changes"])["outer"]
    assert (outer["base_count"], outer["new_p50_ns"], outer["p50_change"]) == (50, zones["outer"]["p50_ns"], 0)
    assert "outer" in zonetop("diff", "a.zt", "a.zt").stdout
    assert zonetop("diff", "--format=csv", "a.zt", "a.zt").stdout.startswith("name,kind,verdict,")


def test_a_check_that_compared_nothing_fails():
    write("base.zt", old=[5] * 10)
    write("new.zt", renamed=[5] * 10)
    assert "in common" in zonetop("diff", "--fail-over=5", "base.zt", "new.zt", status=1).stderr


def test_bad_arguments_are_named():
    assert "two files" in zonetop("diff", "a.zt", status=2).stderr
    assert "percentage" in zonetop("diff", "--fail-over=lots", "a.zt", "b.zt", status=2).stderr
    assert "a.zt" in zonetop("diff", "a.zt", "b.zt", status=1).stderr
