"""Running zonetop and the test programs."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("ZONETOP_ROOT", SOURCE / "build"))
ZONETOP = BUILD / "bin/zonetop"
EVENTS = BUILD / "tests/events"
LIVES = BUILD / "tests/lives"
STACKS = BUILD / "tests/stacks"
PLAIN_STACKS = BUILD / "tests/stacks-plain"
WITHOUT_PERF = BUILD / "tests/without_perf-plain"
DATA = SOURCE / "tests/data"
PYTHONS = [sys.executable, *os.environ.get("PYTHONS", "").split()]

needs_cuda_headers = pytest.mark.skipif(not (BUILD / "tests/test_cuda").exists(), reason="no CUDA Toolkit")

either_sampler = pytest.mark.parametrize("under", [(), (WITHOUT_PERF,)], ids=["perf", "timers"])

# Only ever reached when something is broken.
PATIENCE = int(os.environ.get("PATIENCE", 60))


def words(arguments):
    return [str(argument) for argument in arguments]


def run(*command, status=0, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    done = subprocess.run(
        words(command), capture_output=True, encoding="utf-8", errors="surrogateescape", timeout=5 * PATIENCE, **options
    )
    assert status is None or done.returncode == status, done.stderr
    return done


def zonetop(*arguments, **options):
    return run(ZONETOP, *arguments, **options)


def report(*files):
    return json.loads(zonetop("report", "--format", "json", *files).stdout)


def record(*command, settings=(), flags=(), under=(), **options):
    """The report of a program's capture, with its output under "stdout"."""
    flags = [*flags, *(f"--set={setting}" for setting in settings)]
    done = run(*under, ZONETOP, "record", "-f", "-o", "a.zt", *flags, "--", *command, **options)
    return report("a.zt") | {"stdout": done.stdout}


def by_name(rows):
    return {row["name"]: row for row in rows}


def functions(result):
    return {row["function"]: row for row in result["samples"]}


def line_of(program, words):
    """As "file:line"."""
    lines = (SOURCE / "tests/programs" / program).read_text().split("\n")
    return f"{program}:{next(number for number, line in enumerate(lines, 1) if words in line)}"


def counts(result):
    return {zone["name"]: zone["count"] for zone in result["zones"]}


def settings(*arguments):
    return dict(line.split("=") for line in zonetop("set", *arguments).stdout.split())


def listed():
    return json.loads(zonetop("ls", "--format", "json").stdout)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def publishers():
    """The pids of the publisher processes that serve this test's runtime folder."""
    mark = f"ZONETOP_DIR={os.environ['ZONETOP_DIR']}\0".encode()
    found = []
    for pid in run("pgrep", "-x", "zonetop-publish", status=None).stdout.split():
        try:
            found += [int(pid)] if mark in Path(f"/proc/{pid}/environ").read_bytes() else []
        except OSError:
            pass
    return found


class Program(subprocess.Popen):
    """A scenario that says "ready" and then takes orders."""

    def __init__(self, *command, **options):
        super().__init__(words(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
        assert self.stdout.readline() == "ready\n"

    def send(self, number):
        print(number, file=self.stdin, flush=True)

    def order(self, number):
        self.send(number)
        assert self.stdout.readline() == "ready\n"

    def finish(self):
        output = self.communicate(timeout=PATIENCE)[0]
        assert self.returncode == 0
        return output


class Viewer(subprocess.Popen):
    """Batch output into a file. It has attached by the time it is constructed."""

    def __init__(self, *arguments):
        self.log = Path(f"viewer-{time.monotonic_ns()}.jsonl")
        super().__init__(words([ZONETOP, "--log", self.log, "--format", "jsonl", "-d", 0.05, *arguments]))
        eventually(lambda: self.lines("status"))

    def lines(self, kind):
        whole_lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [line for line in map(json.loads, whole_lines) if line["type"] == kind]

    def zones(self, name):
        return [line for line in self.lines("zone") if line["name"] == name]

    def count(self, name):
        return sum(line["count"] for line in self.zones(name))

    def await_count(self, name, count):
        eventually(lambda: self.count(name) >= count)
        assert self.count(name) == count

    def events(self):
        return sum(line["events"] for line in self.lines("status"))

    def lost(self):
        return sum(line["lost"] for line in self.lines("status"))


class Terminal:
    """zonetop in tmux. When it exits, the pane says "exit STATUS"."""

    def __init__(self, *arguments, size=(100, 30), environment=(), before=""):
        self.socket = f"tmux-{time.monotonic_ns()}"
        command = shlex.join(words(["env", "LC_ALL=C.UTF-8", *environment, ZONETOP, *arguments]))
        script = f'{before} {command}; echo "exit $?"; exec sleep 600'
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script)

    def tmux(self, *arguments, **options):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments, **options).stdout

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
        return self

    def expect(self, *texts, without=()):
        deadline = time.monotonic() + PATIENCE
        while True:
            screen = self.text()
            if all(text in screen for text in texts) and not any(text in screen for text in without):
                return screen
            assert time.monotonic() < deadline, f"wanted {texts} without {without} in:\n{screen}"
            time.sleep(0.02)

    def kill(self):
        self.tmux("kill-server", status=None)
