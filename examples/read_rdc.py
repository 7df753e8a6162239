#!/usr/bin/python3
"""Reads a RenderDoc capture with no display. It needs Debian's python3-renderdoc.

    read_rdc.py FILE.rdc                      lists the actions, with RenderDoc's event ids
    read_rdc.py FILE.rdc EVENT                lists the buffers and textures
    read_rdc.py FILE.rdc EVENT NAME OUTPUT    saves one as it is just after that event

A texture is converted if OUTPUT ends in .png, .exr or .dds. Otherwise OUTPUT gets the raw bytes.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import renderdoc as rd

IMAGE_TYPES = {".png": rd.FileType.PNG, ".exr": rd.FileType.EXR, ".dds": rd.FileType.DDS}


def check(result: Any, doing: str) -> None:
    if not result.OK():
        sys.exit(f"cannot {doing}: {result.Message()}")


def printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def list_actions(replay: Any, actions: Any, depth: int = 0) -> None:
    for action in actions:
        print(f"{action.eventId:6}  {'  ' * depth}{printable(action.GetName(replay.GetStructuredFile()))}")
        list_actions(replay, action.children, depth + 1)


def contents(replay: Any) -> list[tuple[str, Any]]:
    names = {resource.resourceId: resource.name for resource in replay.GetResources()}
    return [(names[each.resourceId], each) for each in [*replay.GetBuffers(), *replay.GetTextures()]]


def describe(resource: Any) -> str:
    if isinstance(resource, rd.BufferDescription):
        return f"buffer of {resource.length} bytes"
    return f"texture of {resource.width}x{resource.height}, {resource.format.Name()}"


def save(replay: Any, resource: Any, output: Path) -> None:
    if isinstance(resource, rd.BufferDescription):
        output.write_bytes(replay.GetBufferData(resource.resourceId, 0, 0))
    elif output.suffix in IMAGE_TYPES:
        wanted = rd.TextureSave()
        wanted.resourceId, wanted.destType, wanted.mip = resource.resourceId, IMAGE_TYPES[output.suffix], 0
        check(replay.SaveTexture(wanted, str(output)), f"write {output}")
    else:
        output.write_bytes(replay.GetTextureData(resource.resourceId, rd.Subresource()))


def answer(replay: Any, given: argparse.Namespace) -> None:
    last = replay.GetRootActions()[-1].eventId
    if given.event is None:
        list_actions(replay, replay.GetRootActions())
    elif not 1 <= given.event <= last:
        sys.exit(f"there is no event {given.event}: they go from 1 to {last}")
    elif given.output is None:
        for name, resource in contents(replay):
            print(f"{printable(name)}: {describe(resource)}")
    else:
        found = [resource for name, resource in contents(replay) if name == given.name]
        if len(found) != 1:
            sys.exit(f"{len(found)} buffers and textures are named {given.name!r}")
        replay.SetFrameEvent(given.event, True)
        save(replay, found[0], given.output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("event", nargs="?", type=int)
    parser.add_argument("name", nargs="?")
    parser.add_argument("output", nargs="?", type=Path)
    given = parser.parse_args()
    if given.name is not None and given.output is None:
        parser.error("NAME needs an OUTPUT")
    environment = rd.GlobalEnvironment()
    environment.enumerateGPUs = False  # RenderDoc's thread for that races this one, and can crash it
    rd.InitialiseReplay(environment, [])
    capture = rd.OpenCaptureFile()
    check(capture.OpenFile(given.file, "", None), f"open {given.file}")
    result, replay = capture.OpenCapture(rd.ReplayOptions(), None)
    check(result, f"replay {given.file}")
    try:
        answer(replay, given)
    finally:
        replay.Shutdown()
        capture.Shutdown()
        rd.ShutdownReplay()


if __name__ == "__main__":
    main()
