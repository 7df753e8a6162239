"""For `pip install ./python`. Links the client that pkg-config finds, or else the one that make built."""

import subprocess
import sys
import tempfile
from glob import glob
from pathlib import Path

from setuptools import Extension, setup

SOURCE = Path(__file__).resolve().parent.parent
VERSION = (SOURCE / "VERSION").read_text().strip()


def library_folder() -> str:
    query = ["pkg-config", "--variable=libdir", f"zonetop >= {VERSION}"]
    try:
        folder = Path(subprocess.check_output(query, text=True, stderr=subprocess.DEVNULL).strip())
    except (OSError, subprocess.CalledProcessError):
        folder = SOURCE / "build/lib"
    if not (folder / "libzonetop.so").exists():
        sys.exit(f"There is no libzonetop.so in {folder}. Run `make` or `make install` first.")
    return str(folder.resolve())


extension = Extension(
    "zonetop._native",
    sorted(glob("native/*.c")),
    include_dirs=[str(SOURCE / "libclient/include")],
    libraries=["zonetop"],
    library_dirs=[library_folder()],
    runtime_library_dirs=[library_folder()],
    extra_compile_args=["-fvisibility=hidden", "-fno-plt"],
    py_limited_api=True,
)

with tempfile.TemporaryDirectory() as scratch:
    setup(
        name="zonetop",
        version=VERSION,
        description="Zones, spans, frames, plots and messages for the zonetop profiler",
        python_requires=">=3.10",
        packages=["zonetop"],
        package_data={"zonetop": ["py.typed", "*.pyi"]},
        ext_modules=[extension],
        options={"build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}},
    )
