"""The last few values that were put or got. Threads may share them."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

T = TypeVar("T")


_ALWAYS_KEPT = 8  # Both sides of what is shown, and of the next frames.
_MOST_BYTES = 1 << 26


class Recent(Generic[T]):
    """Of values that take much memory, it keeps fewer than its `size`."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._items: OrderedDict[object, tuple[T, int]] = OrderedDict()

    def get(self, key: object) -> T | None:
        with self._lock:
            if key not in self._items:
                return None
            self._items.move_to_end(key)
            return self._items[key][0]

    def put(self, key: object, value: T, memory: int = 0) -> T:
        with self._lock:
            self._items[key] = value, memory
            self._items.move_to_end(key)
            while len(self._items) > self._size or (
                len(self._items) > _ALWAYS_KEPT
                and sum(each for _, each in self._items.values()) > _MOST_BYTES
            ):
                self._items.popitem(last=False)
        return value

    def values(self) -> list[T]:
        with self._lock:
            return [value for value, _ in self._items.values()]
