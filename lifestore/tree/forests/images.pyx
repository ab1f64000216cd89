# cython: boundscheck=False, wraparound=False, cdivision=True
"""A forest's leaves and nodes as plain bytes, to write out and read back. See images.pyi."""

from cpython.buffer cimport PyBUF_WRITE
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport uint8_t, uint32_t

from lifestore.tree.forests.forest cimport KNOWN, Forest
from lifestore.tree.forests.table cimport Cursor, Table, index_records, record, reserve

cdef enum:
    BATCH = 4096


cdef Table *table_of(Forest forest, int table) noexcept:
    return &forest.nodes if table else &forest.leaves


def record_sizes(Forest forest not None):
    return 4 * forest.leaves.stride, 4 * forest.nodes.stride


def seal(Forest forest not None):
    forest.leaf_cursor = forest.node_cursor = Cursor(0, 0)
    forest.seals += 1
    return forest.leaves.used, forest.nodes.used


def make_room(Forest forest not None, uint32_t leaves, uint32_t nodes):
    reserve(&forest.leaves, leaves)
    reserve(&forest.nodes, nodes)


def view(Forest forest not None, int table, uint32_t start, uint32_t end):
    cdef Table *records = table_of(forest, table)
    if not start <= end <= records.used:
        raise ValueError("the records are outside the table")
    cdef Py_ssize_t size = <Py_ssize_t>4 * records.stride * (end - start)
    return PyMemoryView_FromMemory(<char *>record(records, start, records.stride), size, PyBUF_WRITE)


def index(Forest forest not None, int table, uint32_t start, uint32_t end):
    cdef Table *records = table_of(forest, table)
    if not start <= end <= records.used:
        raise ValueError("the records are outside the table")
    index_records(records, start, end, True)


def note_results(Forest forest not None, uint32_t start, uint32_t end, uint8_t[::1] noted not None):
    cdef uint32_t id
    cdef int stride = forest.nodes.stride
    if not start <= end <= min(<size_t>forest.nodes.used, <size_t>noted.shape[0]):
        raise ValueError("the records are outside the table")
    with nogil:
        for id in range(start, end):
            noted[id] = record(&forest.nodes, id, stride)[stride - 1] >= KNOWN


def late_results(Forest forest not None, uint32_t end, uint8_t[::1] noted not None):
    cdef uint32_t pairs[2 * BATCH]
    cdef uint32_t id = 0, result
    cdef int count, stride = forest.nodes.stride
    if end > min(<size_t>forest.nodes.used, <size_t>noted.shape[0]):
        raise ValueError("the records are outside the table")
    found = bytearray()
    while id < end:
        count = 0
        with nogil:
            while id < end and count < BATCH:
                result = record(&forest.nodes, id, stride)[stride - 1]
                if (result >= KNOWN) > noted[id]:
                    pairs[2 * count], pairs[2 * count + 1], noted[id] = id, result, True
                    count += 1
                id += 1
        found += (<char *>pairs)[: 8 * count]
    return found


def set_results(Forest forest not None, bytes data not None, uint8_t[::1] noted not None):
    cdef const uint32_t *pairs = <const uint32_t *><const char *>data
    cdef Py_ssize_t n
    cdef int stride = forest.nodes.stride
    for n in range(len(data) // 8):
        if pairs[2 * n] >= min(<size_t>forest.nodes.used, <size_t>noted.shape[0]):
            raise ValueError("a result is for a node outside the table")
        record(&forest.nodes, pairs[2 * n], stride)[stride - 1], noted[pairs[2 * n]] = pairs[2 * n + 1], True
