"""Source written for Tracy, built with `pkg-config zonetop-tracy` from a prefix that was installed and then moved."""

import os
import shlex
import shutil
import struct
from pathlib import Path

import lz4.block
import pytest

from capture import BATCH, chunks, varint
from support import SOURCE, by_name, counts, record, report, run, zonetop
from test_packaging import make

C = SOURCE / "tests/programs/tracy_c.c"
CPP = SOURCE / "tests/programs/tracy_cpp.cpp"
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror", "-pthread"]
MESSAGES = ["info", "1", "2", "3", "4", "5%s", "6", "7", "8"]
CPP_LOCKS = {
    "std::mutex global": (1, 0),
    "recursive": (2, 0),
    "CannotBeTried basic": (1, 1),
    "after": (1, 0),
    "Gate gate": (2, 1),
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    where = tmp_path_factory.mktemp("tracy")
    relative = ["PC_LIBDIR=$${pcfiledir}/..", "PC_INCLUDEDIR=$${pcfiledir}/../../include"]
    make("install", f"PREFIX={where}/installed", *relative)
    return (where / "installed").rename(where / "moved")


@pytest.fixture
def build(prefix):
    def build_one(command, source, *after, linked=True):
        if not shutil.which(command.split()[0]):
            pytest.skip(f"no {command.split()[0]}")
        environment = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
        flags = run("pkg-config", "--cflags", *["--libs"] * linked, "zonetop-tracy", env=environment).stdout
        run(*command.split(), *STRICT, source, *shlex.split(flags), *after)

    return build_one


def fields(rows, *keys):
    return {name: tuple(row[key] for key in keys) for name, row in by_name(rows).items()}


def unpacked_batches():
    """No report has the text and values of zones."""
    batches = [body for _, kind, body in chunks(Path("a.zt").read_bytes()) if kind == BATCH]
    return b"".join(lz4.block.decompress(body[32:], struct.unpack_from("<I", body, 8)[0]) for body in batches)


def check_what_both_do(result):
    assert result["complete"] and result["lost"] == 0 and result["open"] == []
    assert fields(result["frames"], "count") == {"frame": (4,), "named": (4,), "apart": (4,), "once": (1,)}
    assert by_name(result["frames"])["once"]["max_ns"] > 0  # a lone mark would have no length
    assert fields(result["pools"], "count", "bytes", "live_bytes") == {"heap": (5, 31, 16), "pool": (5, 1501, 0)}
    assert result["stdout"].endswith("started 1 connected 1\n")
    assert run("./a.out").stdout.endswith("started 1 connected 0\n")
    recorded = unpacked_batches()
    assert b"dropped" not in recorded and b"and more" not in recorded
    assert b"text 2" in recorded and b"name 2" in recorded
    assert varint(int.from_bytes(struct.pack("<d", 4242), "little")) in recorded


@pytest.mark.parametrize("command", ["gcc -std=c11 -O2", "clang -std=c11 -O2", "gcc -O0", "g++ -x c++ -std=c++11 -O2"])
def test_c(build, command):
    build(command, C)
    result = record("./a.out")
    check_what_both_do(result)
    once = ["outer", "no semicolons", "scripte", "scripted", "function", "fixed", "migrant"]
    assert counts(result) == {"even": 5, "inner": 10, "by_function": 4} | dict.fromkeys(once, 1)
    assert fields(result["plots"], "count", "last") == {"double": (4, 3.5), "float": (4, 3), "integer": (4, -3)}
    assert [message["text"] for message in result["messages"]] == MESSAGES
    # Taking a lock again, or reading beside a reader, is no wait.
    assert fields(result["locks"], "count", "contended") == {"locks": (2, 1), "shared": (3, 1)}
    assert fields(result["blocks"], "waiter", "holder") == dict.fromkeys(["locks", "shared"], ("contender", "main"))


@pytest.mark.parametrize(
    "command", ["g++ -std=c++11 -O2", "clang++ -std=c++11 -O2", "g++ -std=c++20 -O0", "clang++ -std=c++20 -O0"]
)
def test_cpp(build, command):
    build(command, CPP)
    result = record("./a.out")
    check_what_both_do(result)
    assert result["stdout"].startswith("active 1 0\n")
    once = dict.fromkeys(["outer", "thrown", "fixed", "scripted", "game", "in a fiber"], 1)
    assert counts(result) == {"by_function": 10, "named": 7, "one": 3, "two": 6, "level 0": 150, "level 1": 150} | once
    assert fields(result["plots"], "count") == {"one": (1,), "two": (2,)}
    assert sorted((message["thread"], message["text"]) for message in result["messages"]) == sorted(
        [("writer", text) for text in [*MESSAGES, "9", "10"]] + [("second", "from a fiber")]
    )
    assert fields(result["locks"], "count", "contended") == CPP_LOCKS
    assert fields(result["blocks"], "waiter", "holder")["Gate gate"] == ("reader", "writer")


def test_a_lockable_is_counted_once_when_pthreads_are_wrapped_too(build):
    build("g++ -O2", CPP)
    zonetop("record", "--locks", "-o", "a.zt", "--", "./a.out")
    assert fields(report("a.zt")["locks"], "count", "contended") == CPP_LOCKS


@pytest.mark.parametrize("command, source", [("gcc -std=c11", C), ("clang++ -std=c++11", CPP)])
def test_the_macros_compile_away(build, command, source):
    build(command, source, "-UTRACY_ENABLE", linked=False)
    assert run("./a.out").stdout.endswith("started 0 connected 0\n")
    assert "zt_" not in run("nm", "a.out").stdout


def test_every_spelling_of_an_include_is_found_and_no_real_tracy_is_hidden(build, prefix):
    spellings = ["Tracy.hpp", "TracyC.h", "tracy/tracy/Tracy.hpp", "tracy/common/TracySystem.hpp"]
    spellings += ["common/TracyColor.hpp", "client/TracyLock.hpp", "client/TracyScoped.hpp"]
    Path("a.cpp").write_text("".join(f"#include <{it}>\n" for it in spellings) + "int main() { ZoneScoped; }\n")
    build("g++ -DTracyFunction=__PRETTY_FUNCTION__", "a.cpp")
    assert counts(record("./a.out")) == {"int main()": 1}
    assert sorted(path.name for path in (prefix / "include").iterdir()) == ["zonetop", "zonetop.h"]
