from libc.stdint cimport uint32_t, uint64_t

from lifestore.tree.forests.table cimport RELAXED, Cursor, Table, atomic_load, intern

cdef class Crew:
    cdef Table *tables[4]
    cdef uint32_t is_meeting
    cdef object barrier, check
    cdef bint is_alone


cdef class Hand:
    cdef Crew crew
    cdef int number
    cdef uint32_t ticks

    cdef int pause(self, bint needs_room) except -1


cdef inline int tick(Hand hand) except -1 nogil:
    # Tables may grow here, so no pointer into one is good afterwards.
    hand.ticks += 1
    if hand.ticks % 4096 == 0 or atomic_load(&hand.crew.is_meeting, RELAXED):
        with gil:
            hand.pause(False)
    return 0


cdef inline uint32_t add_shared(
    Hand hand, Table *table, Cursor *cursor, const uint32_t *key, uint64_t hash, int words, int stride
) except 0 nogil:
    cdef uint32_t id
    while not (id := intern(table, cursor, key, hash, words, stride)):
        with gil:
            hand.pause(True)
    return id
