"""Writes and reads captures from their description in zonetop-capture(5), with no code of zonetop's."""

import struct

import lz4.block
import xxhash

RUN, OPEN, RUN_END, PROCESS, SITE, SETTINGS, COUNT, STATUS, EXIT, LOSS = range(1, 11)
GPU_SUBMIT, GPU_ITEM, GPU_SETTLED, GPU_DONE, GPU_FAULT, GPU_STALL, RANGE, READING = range(17, 25)
BATCH, SKETCH, SUMMARY, END = 1, 2, 3, 4
ZONE, GPU, FRAME, PLOT, DEVICE = range(5)
HEADER_SIZE = 40


def varint(value):
    if value < 224:
        return bytes([value])
    if value < 224 + 24 * 256:
        return bytes([224 + (value - 224) // 256, (value - 224) % 256])
    size = (value.bit_length() + 7) // 8
    return bytes([247 + size]) + value.to_bytes(size, "little")


class Batch:
    def __init__(self, time, source=1):
        self.time, self.source = time, source
        self.columns = [bytearray() for _ in range(5)]
        self.after_begin = False

    def op(self, op, steps):
        self.columns[0] += varint(op)
        self.columns[1 if self.after_begin else 2] += varint(steps)
        self.after_begin = op >= 2
        return self

    def begin(self, site, steps):
        return self.op(3 + site, steps)

    def end(self, steps):
        return self.op(0, steps)

    def record(self, kind, *fields, text=b"", steps=0):
        self.columns[3] += b"".join(map(varint, [kind, len(fields), *fields, len(text)]))
        self.columns[4] += text
        return self.op(1, steps)

    def describe(self, *sites, epoch=0):
        """A process whose sites, given as (kind, name), are numbered from 2."""
        self.record(PROCESS, self.source, 4000 + self.source, epoch, 0, text=b"made-up\0somewhere\0made-up")
        for number, (kind, name) in enumerate(sites, 2):
            self.record(SITE, number, kind, 0, text=name.encode())
        return self

    def run(self, start, track=0, name="main"):
        return self.record(RUN, track, 4001 + track, start, 1 << 32, text=name.encode())

    def __bytes__(self):
        raw = b"".join(varint(len(column)) for column in self.columns) + b"".join(self.columns)
        packed = lz4.block.compress(raw, store_size=False)
        return struct.pack("<IHHIIQq", 32 + len(packed), 1, 0, len(raw), 0, self.source, self.time) + packed


def chunk(kind, body):
    checksum = xxhash.xxh3_64_intdigest(body, seed=kind) & 0xFFFFFFFF
    return b"\xf5zt\xc1" + struct.pack("<III", kind, len(body), checksum) + body


def capture(*chunks, version=1, identity=1):
    """Each of `chunks` is a Batch, or a whole chunk."""
    header = b"\x89ZTC\r\n\x1a\n" + struct.pack("<IIQ16s", version, HEADER_SIZE, identity, b"9.9.9")
    body = b"".join(chunk(BATCH, bytes(item)) if isinstance(item, Batch) else item for item in chunks)
    return header + body + chunk(END, struct.pack("<Q", 0))


def chunks(data):
    """The offset, type and body of each chunk."""
    offset = HEADER_SIZE
    while offset < len(data):
        kind, size = struct.unpack_from("<II", data, offset + 4)
        yield offset, kind, data[offset + 16 : offset + 16 + size]
        offset += 16 + size
