# cython: boundscheck=False, wraparound=False
"""The fields that records are made of. Compiled, because long histories are read one record at a time."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from lifestore.tree.limits import LIMIT

cdef enum:
    MAX_FIELDS = 64

GENERATION_TAG = b"lifestore generation 1\n"


cdef bytes integer_bytes(value):
    cdef int64_t small
    cdef int size = 1
    if not value:
        return b""
    if not -(1 << 62) < value < 1 << 62:
        return value.to_bytes(max(value, ~value).bit_length() // 8 + 1, "little", signed=True)
    small = value
    while size < 8 and small >> (8 * size - 1) not in (0, -1):
        size += 1
    return (<const char *>&small)[:size]


def pack(*fields):
    cdef list parts = []
    cdef uint8_t length[10]
    cdef size_t size, count
    cdef bytes data
    for field in fields:
        if isinstance(field, str):
            data = field.encode(errors="replace")
        else:
            data = integer_bytes(int(field)) if isinstance(field, int) else bytes(field)
        size, count = len(data), 0
        while size > 127:
            length[count] = size & 127 | 128
            size, count = size >> 7, count + 1
        length[count] = size
        parts += [(<const char *>length)[: count + 1], data]
    return b"".join(parts)


cdef Py_ssize_t field_size(const uint8_t *data, Py_ssize_t end, Py_ssize_t *at) except -1:
    # Moves past a field's length.
    cdef Py_ssize_t size = 0
    cdef int shift = 0
    cdef uint8_t byte = 128
    while byte >= 128:
        if at[0] == end or shift > 28:
            raise ValueError("a field's length is malformed")
        byte = data[at[0]]
        size, shift, at[0] = size | <Py_ssize_t>(byte & 127) << shift, shift + 7, at[0] + 1
    if at[0] + size > end or (byte == 0 and shift > 7):
        raise ValueError("a field is cut short")
    return size


def unpack(bytes data not None):
    cdef list fields = []
    cdef Py_ssize_t at = 0, size
    while at < len(data):
        if len(fields) == MAX_FIELDS:
            raise ValueError("a field's length is malformed")
        size = field_size(data, len(data), &at)
        fields.append((<const char *>data + at)[:size])
        at += size
    return fields


cdef object number(const uint8_t *start, Py_ssize_t size):
    cdef uint64_t small = 0
    if size > 8:
        return int.from_bytes((<const char *>start)[:size], "little", signed=True)
    if size == 0:
        return 0
    memcpy(&small, start, size)
    return <int64_t>(small << (64 - 8 * size)) >> (64 - 8 * size)


def integer(bytes field not None, least=0, most=LIMIT):
    cdef const uint8_t *data = field
    cdef Py_ssize_t size = len(field)
    # The last byte is spare if it only repeats the sign of the one before.
    cdef bint is_padded = size > 0 and data[size - 1] == (255 if size > 1 and data[size - 2] > 127 else 0)
    value = number(data, size)
    if is_padded or not least <= value <= most:
        raise ValueError("a number is out of range")
    return value


def follow_parents(get, list keys not None, list numbers not None, least_number, Py_ssize_t most_keys):
    cdef bytes record, tag = GENERATION_TAG
    cdef char key[33]
    cdef Py_ssize_t at, size, start = len(tag)
    cdef int field
    key[0] = b"g"
    while len(keys) > len(numbers) and len(numbers) < most_keys:
        if numbers and numbers[len(numbers) - 1] <= least_number:
            break
        record, at, size = get(keys[len(keys) - 1]), start, 0
        if record is None or len(record) < start or memcmp(<const char *>record, <const char *>tag, start):
            raise ValueError("it is not a generation")
        for field in range(5):
            at += size
            size = field_size(record, len(record), &at)
        numbers.append(number(<const uint8_t *>record + at, size))
        at += size
        if field_size(record, len(record), &at) == 32:
            memcpy(key + 1, <const char *>record + at, 32)
            keys.append(key[:33])
