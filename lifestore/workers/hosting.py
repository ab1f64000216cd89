"""What a thread of a Dask worker does with a task: it hands it to a process of its own.

So tasks that hold the GIL still use every thread's core, Dask's heartbeat goes on, and a task that is
cancelled can be ended.
"""

import threading

from distributed import get_worker

from ..machine import default_memory
from .process import Process
from .tasks import Task

_IDLE_SECONDS = 5.0

_idle: dict[Process, tuple[str, threading.Timer]] = {}
_lock = threading.Lock()


def _take(session: str) -> Process:
    """A process serves one caller, so none sees what another imported or left behind."""
    with _lock:
        for process, (owner, timer) in _idle.items():
            if owner == session:
                timer.cancel()
                del _idle[process]
                return process
    return Process()


def _put_back(process: Process, session: str) -> None:
    def retire() -> None:
        with _lock:
            if _idle.get(process) == (session, timer):
                del _idle[process]
                process.close()

    timer = threading.Timer(_IDLE_SECONDS, retire)
    timer.daemon = True
    with _lock:
        _idle[process] = session, timer
    timer.start()


def host(session: str, key: str, function: bytes, item: bytes, engine: str) -> bytes | None:
    worker = get_worker()
    limit = worker.memory_manager.memory_limit
    memory = (limit // 2 if limit else default_memory()) // worker.state.nthreads

    def is_wanted() -> bool:
        state = worker.state.tasks.get(key)
        is_closing = worker.status.name in ("closing", "closed", "failed")
        return state is not None and state.state != "cancelled" and not is_closing

    process = _take(session)
    try:
        return process.run(Task(function, item, engine), memory, is_wanted)
    finally:
        _put_back(process, session)
