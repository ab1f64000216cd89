"""Tasks and their outcomes as bytes, which is all that lies between a caller and a worker's process."""

import os
import pickle
import traceback
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import cloudpickle

from ..engine.context import computing
from ..engine.resources import MIN_MEMORY
from ..errors import InputError, LifestoreError
from .pool import reporter

TRIES = 3
"""How many workers may die at one task before it counts as the cause."""


class Task(NamedTuple):
    function: bytes
    item: bytes
    engine: str


class Message(NamedTuple):
    """From a task: a report, or at last its outcome, which is a pickled result and error."""

    data: bytes
    is_last: bool = True
    attempt: str = ""
    """Tells apart the times that one task was started."""
    place: int = 0
    """How many reports that attempt had made before."""


def pickled(value: object, what: str) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except (pickle.PickleError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{what} cannot be sent to another process: {error}",
            "leave open stores, files and locks out of it; patterns and plain values travel",
        ) from error


@lru_cache(maxsize=1)
def _function(data: bytes) -> Callable[[Any], Any]:
    function: Callable[[Any], Any] = pickle.loads(data)
    return function


def carry_out(task: Task, memory: int, send: Callable[[Message], None]) -> None:
    attempt, places = os.urandom(8).hex(), count()
    reporter.set(lambda value: send(Message(pickled(value, "a report"), False, attempt, next(places))))
    try:
        with computing(memory=max(memory, MIN_MEMORY), threads=1, engine=task.engine):
            result = _function(task.function)(pickle.loads(task.item))
        data = pickled((result, None), "the result")
    except Exception as error:
        data = failure(portable(error)).data
    send(Message(data, True, attempt, next(places)))


def portable(error: Exception) -> Exception:
    """The error with its traceback as a note, or a stand-in if it would not survive pickling."""
    lines = "".join(traceback.format_exception(error)).rstrip()
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    if not isinstance(error, LifestoreError):
        error.add_note(f"In the worker:\n{lines}")
    return error


def failure(error: BaseException) -> Message:
    return Message(cloudpickle.dumps((None, error)))


def deaths(how: str = "") -> Message:
    return failure(
        LifestoreError(
            f"the worker died each time it was given this task{how and f' ({how})'}",
            "it may need more memory: use fewer workers on each machine",
        )
    )
