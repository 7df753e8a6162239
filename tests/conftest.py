import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from support import PATIENCE, eventually, publishers

LAVAPIPE = os.environ.get("LAVAPIPE", f"/usr/share/vulkan/icd.d/lvp_icd.{os.uname().machine}.json")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has its own working and runtime folders, and may leave no publisher behind."""
    parent = Path(tempfile.mkdtemp(dir="/dev/shm"))
    for name in [name for name in os.environ if name.startswith("ZONETOP_") or name in ("TMUX", "NO_COLOR")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ZONETOP_DIR", str(parent / "run"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("VK_DRIVER_FILES", LAVAPIPE)
    monkeypatch.chdir(tmp_path)
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hung"))
    signal.alarm(4 * PATIENCE)
    yield parent / "run"
    signal.alarm(0)
    eventually(lambda: not publishers())
    shutil.rmtree(parent)


@pytest.fixture
def start(folder):
    """start(Kind, ...) makes a Popen or a Terminal that is killed when the test ends."""
    started = []

    def start_one(kind, *arguments, **options):
        started.append(kind(*arguments, **options))
        return started[-1]

    yield start_one
    for thing in reversed(started):
        thing.kill()
        if hasattr(thing, "wait"):
            thing.wait()
            for pipe in filter(None, [thing.stdin, thing.stdout, thing.stderr]):
                pipe.close()
    # A program under the full-screen view outlives its terminal, by design. It left its pid here.
    for file in Path().glob("*.pid"):
        try:
            os.kill(int(file.read_text()), signal.SIGKILL)
        except ProcessLookupError:
            pass
