"""Tells make about this interpreter. Prints nothing where there is no answer.

Usage: locate.py headers | site PREFIX
"""

import os
import site
import sys
import sysconfig


def headers() -> list[str]:
    folder = sysconfig.get_path("include")
    return [folder] if os.path.exists(f"{folder}/Python.h") else []


def site_folders(prefix: str) -> list[str]:
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return [folder for folder in folders if prefix and folder.startswith(f"{os.path.abspath(prefix)}/lib")]


# A free-threaded build has no stable ABI.
if __name__ == "__main__" and sys.version_info >= (3, 10) and not sysconfig.get_config_var("Py_GIL_DISABLED"):
    print(*(headers() if sys.argv[1] == "headers" else site_folders(sys.argv[2]))[:1])
