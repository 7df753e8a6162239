"""make install and make dist, used as an outsider would use them."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from support import BUILD, SOURCE, Program, Viewer, counts, run, zonetop


def make(*arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    return run("make", "-C", SOURCE, f"-j{os.cpu_count()}", f"BUILD={BUILD}", *arguments, env=environment)


def build_against(root, source, *flags, static=False):
    environment = os.environ | {"PKG_CONFIG_PATH": f"{root}/lib/pkgconfig"}
    found = shlex.split(run("pkg-config", "--cflags", "--libs", "--static", "zonetop", env=environment).stdout)
    run("cc", source, *flags, *(flag.replace("-lzonetop", "-l:libzonetop.a") if static else flag for flag in found))


def check_tree(root):
    for static in [False, True]:
        build_against(root, SOURCE / "examples/pipeline.c", static=static)
        run(root / "bin/zonetop", "record", "-f", "-o", "a.zt", "--", "./a.out", 3)
        assert counts(json.loads(run(root / "bin/zonetop", "report", "--format=json", "a.zt").stdout))["step"] == 3
    run(root / "bin/zonetop", "record", "-f", "-o", "a.zt", "--", BUILD / "examples/renderer", 3)
    assert counts(json.loads(run(root / "bin/zonetop", "report", "--format=json", "a.zt").stdout))["tonemap"] == 3
    assert run(root / "bin/zonetop", "exec", "printenv", "LD_PRELOAD").stdout.startswith(f"{root}/lib/")


def test_install_and_uninstall(tmp_path):
    make("install", f"PREFIX={tmp_path}/prefix")
    check_tree(tmp_path / "prefix")
    make("install", "PREFIX=/usr", f"DESTDIR={tmp_path}/stage")
    assert Path("stage/usr/share/man/man3/ZT_ZONE.3").exists()
    assert "rpath" not in Path("stage/usr/lib/pkgconfig/zonetop.pc").read_text()
    make("uninstall", "PREFIX=/usr", f"DESTDIR={tmp_path}/stage")
    assert [path for path in Path("stage").rglob("*") if not path.is_dir()] == []


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    make("dist")
    where = tmp_path_factory.mktemp("elsewhere")
    run("tar", "-C", where, "-xzf", *BUILD.glob(f"zonetop-{(SOURCE / 'VERSION').read_text().strip()}-*.tar.gz"))
    return next(where.iterdir())


def test_the_tarball_works_where_it_is_unpacked(unpacked):
    check_tree(unpacked)
    assert "share/zonetop/tests/gpu" in run("make", "-n", "-C", unpacked, "check-gpu").stdout
    outside = re.findall(
        r"=> (?!/tmp|" + re.escape(str(unpacked)) + r")\S*/([^/. ]+)\.so", run("ldd", unpacked / "bin/zonetop").stdout
    )
    assert set(outside) <= {"libc", "libm", "libdl", "libpthread"}


@pytest.mark.parametrize("static", [False, True])
def test_bundled_libraries_serve_under_names_of_their_own(unpacked, start, static):
    build_against(unpacked, SOURCE / "tests/programs/events.c", static=static)
    program = start(Program, "./a.out", "obey")
    viewer = start(Viewer, program.pid)
    program.order(4)
    viewer.await_count("call", 4)
    # A static client cannot find the bundle, so the viewer starts a publisher for it.
    loaded = set(re.findall(r"[^/]*libzmq\S*", Path(f"/proc/{program.pid}/maps").read_text()))
    assert loaded == (set() if static else {"zonetop-libzmq.so.5"})


def test_only_the_api_is_exported():
    for command in [["nm", "-D", BUILD / "lib/libzonetop.so"], ["nm", "-g", BUILD / "lib/libzonetop.a"]]:
        names = re.findall(r" [BDRT] (\S+)", run(*command, "--defined-only").stdout)
        wrapped = {"InitializeInjectionNvtx2", "pthread_create", "sigaction", "signal"}
        assert names and all(name.startswith("zt_") or name.split("@")[0] in wrapped for name in names)
    needed = re.findall(r"NEEDED +(\w+)", run("objdump", "-p", BUILD / "lib/libzonetop.so").stdout)
    assert set(needed) <= {"libc", "libdl", "libpthread", "ld"}


def test_the_manual_covers_every_option_setting_field_and_macro():
    manual = (SOURCE / "man/zonetop.1").read_text()
    helps = "".join(zonetop(*command, "--help").stdout for command in [["run"], ["record"]])
    for option in re.findall(r" --(\w+)", helps):
        assert f"Fl -{option}" in manual
    kinds = "status zone gpu frame plot verdict idle kernel stall command statistic device message alert"
    for kind in f"{kinds} sample thread lock block pool allocation".split():
        for field in zonetop("run", "--format=csv", f"--only={kind}", "true").stdout.splitlines()[0].split(","):
            assert re.search(rf"\b(Li|Cm) (\w+ , )*{field}\b", manual), field
    for key in re.findall(r"^  (\w+) +\w", helps, re.MULTILINE):
        assert f"It Cm {key}" in manual
    public = "zonetop.h", "zonetop/locks.h", "zonetop/vulkan.h"
    headers = "".join((SOURCE / "libclient/include" / name).read_text() for name in public)
    for macro in re.findall(r"#define (ZT_\w*[A-Z])\(", headers):
        assert f".Nm {macro}" in (SOURCE / "man/zonetop.3").read_text()
