"""NVTX ranges as zones, with no GPU."""

import pytest

from support import BUILD, Terminal, by_name, counts, needs_cuda_headers, record

pytestmark = needs_cuda_headers

NVTX = BUILD / "tests/nvtx"


@pytest.mark.parametrize("static", [False, True])
def test_every_call_becomes_a_zone(static):
    result = record(BUILD / "tests/nvtx-static" if static else NVTX, "every_call", 50)
    names = ["outer", "wide é世😀", "net:send", "mark", "net:mark", "(unnamed)", *["own"] * static]
    assert counts(result) == dict.fromkeys(names, 50) | {"request": 2, "left open": 1}
    assert result["stdout"].split() == ["0", "1", "0", "0", "1", "0", "-1"]
    zones = by_name(result["zones"])
    assert zones["request"]["min_ns"] >= 20e6
    assert (result["open"], len(result["processes"])) == ([], 1)
    if static:  # the ranges went to the copy of the client that has the program's own zones
        assert zones["own"]["self_ns"] == pytest.approx(zones["own"]["total_ns"] - zones["outer"]["total_ns"], abs=2)
        assert result["messages"] == [{"thread": "closer", "text": "here"}]


def test_ranges_of_two_domains_may_cross():
    zones = by_name(record(NVTX, "crossing", 30000)["zones"])
    assert {name: zone["count"] for name, zone in zones.items()} == {"first": 1, "other:second": 1, "after": 1}
    assert zones["other:second"]["total_ns"] >= 60e6
    assert 30e6 <= zones["first"]["self_ns"] <= zones["first"]["total_ns"] - 30e6
    assert zones["other:second"]["self_ns"] == zones["other:second"]["total_ns"]


def test_numbered_ranges_do_not_use_up_the_names():
    found = counts(record(NVTX, "numbered", 70000))
    assert (found["step 255"], found["step #"], found["work"], found["last name"]) == (1, 70000 - 256, 70000, 1)


def test_ranges_deeper_than_the_limit_still_pair():
    result = record(NVTX, "deep", 1000)
    assert (counts(result), result["open"]) == ({"level": 256, "(other)": 744, "after": 1}, [])


@pytest.mark.parametrize("frame, expected", [("auto", [("auto: from NVTX range step", 39)]), ("mark", [])])
def test_steps_are_found_in_ranges(frame, expected):
    frames = record(NVTX, "numbered", 40, settings=[f"frame={frame}"])["frames"]
    assert [(row["name"].rstrip("0123456789# "), row["count"]) for row in frames] == expected


def test_overlapping_ranges_have_a_lane_of_their_own(start):
    record(NVTX, "every_call", 1)
    lines = start(Terminal, "view", "a.zt", size=(120, 30)).press("2").expect("closer", "ranges").splitlines()
    assert sum("request" in line for line in lines) == 2
