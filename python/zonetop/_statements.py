"""Reads from bytecode whether a frame is entering a `with` block that can never be suspended."""

import dis
import sys
from types import CodeType, FrameType

# An await, an `async for` and an `async with` all come down to one of these.
YIELDS = {dis.opmap[name] for name in ("YIELD_VALUE", "YIELD_FROM") if name in dis.opmap}

# Generators, coroutines and asynchronous generators.
SUSPENDABLE = sum(flag for flag, name in dis.COMPILER_FLAG_NAMES.items() if name.endswith(("GENERATOR", "COROUTINE")))


def yields(code: CodeType) -> list[int]:
    if not code.co_flags & SUSPENDABLE:
        return []
    return [2 * index for index, operation in enumerate(code.co_code[::2]) if operation in YIELDS]


if sys.version_info >= (3, 11):

    def nests(code: CodeType, offset: int) -> bool:
        """A block is all that its handler covers, directly or by way of the handlers inside it."""
        table = getattr(dis.Bytecode(code), "exception_entries")

        def handlers(at: int) -> list[int]:
            chain: list[int] = []
            while outer := [row.target for row in table if row.start <= at < row.end and row.target not in chain]:
                at = outer[0]
                chain.append(at)
            return chain

        operations = code.co_code
        body = offset + 2
        while operations[body] == dis.opmap["CACHE"]:
            body += 2
        for handler in handlers(body)[:1]:
            if operations[handler + 2] == dis.opmap["WITH_EXCEPT_START"] and handler not in handlers(offset):
                return not any(handler in handlers(at) for at in yields(code))
        return False

else:

    def nests(code: CodeType, offset: int) -> bool:
        """A block lies between its SETUP_WITH and the handler that this names."""
        if code.co_code[offset] != dis.opmap["SETUP_WITH"]:
            return False
        suspensions = yields(code)
        if not suspensions:
            return True
        handler = next(step.argval for step in dis.get_instructions(code) if step.offset == offset)
        return not any(offset < at < handler for at in suspensions)


def any_call_may_suspend() -> bool:
    return "gevent" in sys.modules or "eventlet" in sys.modules


def describe(frame: FrameType) -> tuple[str, int, bool]:
    code = frame.f_code
    return code.co_filename, frame.f_lineno or 0, not any_call_may_suspend() and nests(code, frame.f_lasti)
