# cython: boundscheck=False, wraparound=False, cdivision=True
"""Overlays: two radix-2 nodes that lie on each other, and stand for their union. forest.pxd has their records."""

from lifestore.tree.forests cimport forest as layout
from lifestore.tree.forests.forest cimport OVERLAY, Forest
from lifestore.tree.forests.table cimport Cursor, Table, add, close_table, find, open_table, record

from libc.stdint cimport uint32_t

globals()["OVERLAID"] = layout.OVERLAID


def overlay(Forest forest not None, uint32_t first, uint32_t second, int level):
    cdef uint32_t[4] layers = [first, second, 0, 0]
    return forest.add_node(OVERLAY + level + 1, layers) | layout.OVERLAID if second else first


def layers_of(Forest forest not None, uint32_t id):
    if not id & layout.OVERLAID:
        return id, 0
    return tuple(forest.parts(id ^ layout.OVERLAID, 2)[:2])


cdef class Merging:
    cdef Forest forest
    cdef Table done
    cdef Cursor cursor

    def __cinit__(self, Forest forest not None):
        self.forest = forest
        open_table(&self.done, 3, 4)

    def __dealloc__(self):
        close_table(&self.done)

    cdef uint32_t union_of(self, uint32_t first, uint32_t second, int level) except? 0:
        cdef uint32_t[3] key = [first, second, level]
        cdef uint32_t words[32]
        cdef uint32_t entry, id
        cdef Forest forest = self.forest
        cdef int i
        if not first or not second:
            return first | second
        if entry := find(&self.done, key):
            return record(&self.done, entry, 4)[3]
        forest.tick()
        if level == 1:
            for i in range(32):
                words[i] = record(&forest.leaves, first, 32)[i] | record(&forest.leaves, second, 32)[i]
            id = forest.add_square(words)
        else:
            for i in range(4):
                words[i] = self.union_of(record(&forest.nodes, first, 6)[i], record(&forest.nodes, second, 6)[i], level - 1)
            id = forest.add_node(level, words)
        entry = add(&self.done, &self.cursor, key)
        record(&self.done, entry, 4)[3] = id
        return id


def merged(Forest forest not None, uint32_t id, int level):
    first, second = layers_of(forest, id)
    return Merging(forest).union_of(first, second, level)
