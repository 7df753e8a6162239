"""Wraps a function in another of its own kind. A call that can be suspended is a span."""

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any

from zonetop import _native
from zonetop._statements import any_call_may_suspend

Function = Callable[..., Any]
Begin = Callable[[], _native.OpenSpan]


def wrap_coroutine(function: Function, begin: Begin) -> Function:
    async def wrapper(*arguments: Any, **keywords: Any) -> Any:
        span = begin()
        try:
            return await function(*arguments, **keywords)
        finally:
            span.end()

    return wrapper


def wrap_generator(function: Function, begin: Begin) -> Function:
    def wrapper(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        span = begin()
        try:
            return (yield from function(*arguments, **keywords))
        finally:
            span.end()

    awaitable = hasattr(function, "__code__") and function.__code__.co_flags & inspect.CO_ITERABLE_COROUTINE
    return types.coroutine(wrapper) if awaitable else wrapper


def first_step(generator: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Hides the generator from the event loop, which would otherwise race its wrapper to close it."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def wrap_async_generator(function: Function, begin: Begin) -> Function:
    async def wrapper(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        span = begin()
        try:
            generator = function(*arguments, **keywords)
            step = first_step(generator)
            while True:
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
                    step = generator.asend((yield item))
                except BaseException as error:
                    step = generator.athrow(error)
        finally:
            span.end()

    return wrapper


def decorate(function: Any, name: str | None, nests: bool) -> Any:
    if isinstance(function, (classmethod, staticmethod)):
        return type(function)(decorate(function.__func__, name, nests))
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"expected {'a str or ' if name is None else ''}a function, not {type(function)}")
    if name is None:
        name = getattr(function, "__qualname__", type(function).__qualname__).replace(".<locals>", "")
    code = getattr(inspect.unwrap(function), "__code__", None)
    site = _native.clean(name), _native.clean(code.co_filename if code else ""), code.co_firstlineno if code else 0

    begin = functools.partial(_native.begin_at, *site)
    if inspect.iscoroutinefunction(function):
        wrapper = wrap_coroutine(function, begin)
    elif inspect.isgeneratorfunction(function):
        wrapper = wrap_generator(function, begin)
    elif inspect.isasyncgenfunction(function):
        wrapper = wrap_async_generator(function, begin)
    else:
        wrapper = _native.wrap(function, *site, nests and not any_call_may_suspend())
    return functools.update_wrapper(wrapper, function)
