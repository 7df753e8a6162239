"""What the Vulkan layer costs, on the workloads of vulkan_frames.c.

Usage: vulkan.py ZONETOP PROGRAMS [gpu-bound] [draws] [scene] [record] [submits]
"""

import sys
import tempfile

from turns import compare, own_ways, watched


def main() -> None:
    zonetop, programs, *only = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        ways = own_ways(zonetop, scratch) | watched(zonetop, scratch, "no breadcrumbs", "--set=breadcrumbs=off")
        for part in only or ["gpu-bound", "draws", "scene", "record", "submits"]:
            commands = {name: (prefix, [f"{programs}/vulkan_frames", part]) for name, prefix in ways.items()}
            compare(part, commands, scratch, "ns" if part == "record" else "us")


if __name__ == "__main__":
    main()
