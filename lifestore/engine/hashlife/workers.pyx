# cython: boundscheck=False, wraparound=False, cdivision=True
"""What Python sees of the recursion in recursion.pxi: a jump, and the workers that carry it out."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from lifestore.tree.forests.forest cimport CLAIMED, KNOWN, UNKNOWN, Forest
from lifestore.tree.forests.table cimport (
    ACQUIRE, CHUNK, RELAXED, RELEASE, Cursor, Table, add, atomic_load, atomic_store, atomic_swap_if, find, grow, growth_cost, hash_key, hash_window, home, intern, is_blank, pair, prefetch, record, trailing_zeros
)

cdef extern from "kernel.h" nogil:
    enum: RULE_LIFE, RULE_TOTALISTIC, RULE_DIAGRAM
    ctypedef struct Choice:
        uint8_t cell, clear, set
    ctypedef struct KernelRule:
        int kind
        uint64_t next[2][10]
        int choice_count
        Choice choices[144]
    ctypedef void (*Kernel)(const KernelRule *, const uint16_t **, int, uint16_t *) noexcept nogil
    Kernel find_kernel(int instructions, int radix)

include "recursion.pxi"

INSTRUCTION_SETS = ("portable", "avx2", "avx512")


def instruction_sets():
    return [name for number, name in enumerate(INSTRUCTION_SETS) if find_kernel(number, 3)]


@cython.final
cdef class HashLife:
    cdef Forest forest
    cdef Jump jump

    def __cinit__(self, Forest forest not None, program, str instructions):
        self.forest = forest
        self.jump.leaves, self.jump.nodes, self.jump.partials = &forest.leaves, &forest.nodes, &forest.partials
        self.jump.kernel = find_kernel(INSTRUCTION_SETS.index(instructions), forest.radix)
        if not self.jump.kernel:
            raise ValueError(f"this processor has no {instructions}")
        cdef KernelRule *rule = &self.jump.rule
        rule.kind = RULE_LIFE if program.is_life else RULE_TOTALISTIC if program.by_count else RULE_DIAGRAM
        for centre, states in enumerate(program.by_count):
            for count, state in enumerate(states):
                rule.next[centre][count] = ~<uint64_t>0 if state else 0
        rule.choice_count = len(program.choices)
        for n, choice in enumerate(program.choices):
            rule.choices[n].cell, rule.choices[n].clear, rule.choices[n].set = choice
        self.jump.kernel_work = (250 if forest.radix == 3 else 350) * program.slowdown

    def aim(self, uint32_t root, int level, int leaf_steps, full_rounds, tags):
        if not 2 <= level < MAX_LEVELS:
            raise ValueError("no jump has that level")
        self.jump.root, self.jump.level, self.jump.leaf_steps = root, level, leaf_steps
        for n in range(level + 1):
            self.jump.full_rounds[n], self.jump.tags[n] = full_rounds[n], tags[n]

    def move_root(self, uint32_t root):
        self.jump.root = root

    def allow(self, double seconds, size_t room):
        cdef Table *table
        cdef Table *tables[3]
        tables[:] = [self.jump.leaves, self.jump.nodes, self.jump.partials]
        for table in tables:
            if table.used + CHUNK > table.capacity:
                if growth_cost(table) > room:
                    return False
                room -= growth_cost(table)
                grow(table)
        for table in tables:
            table.limit = min(<size_t>table.capacity, table.used + CHUNK + room // 3 // (4 * table.stride))
        self.jump.deadline = now() + seconds
        self.jump.stop = False
        return True

    def result(self, uint32_t node, uint32_t tag):
        cdef uint32_t[2] key = [node, tag]
        cdef Table *table = self.jump.partials if tag else self.jump.nodes
        cdef uint32_t state = record(table, find(table, key) if tag else node, table.stride)[table.stride - 1]
        return state - KNOWN if state >= KNOWN else None

    def set_result(self, uint32_t node, uint32_t tag, uint32_t result):
        cdef uint32_t[2] key = [node, tag]
        cdef Table *table = self.jump.partials if tag else self.jump.nodes
        cdef uint32_t entry = add(table, &self.forest.partial_cursor, key) if tag else node
        record(table, entry, table.stride)[table.stride - 1] = result + KNOWN


@cython.final
cdef class Worker:
    cdef HashLife engine
    cdef Thread thread
    cdef int levels, seals

    def __cinit__(self, HashLife engine not None):
        self.engine = engine
        self.thread.jump = &engine.jump

    def __dealloc__(self):
        PyMem_Free(self.thread.reports)

    def clear(self):
        self.thread.work = self.thread.report_count = self.thread.frontier_count = 0

    def run(self):
        cdef Thread *thread = &self.thread
        cdef void *memory
        cdef int levels = thread.jump.level, radix = self.engine.forest.radix
        if levels > self.levels:
            memory = PyMem_Realloc(thread.reports, (MAX_FINISHED + levels) * sizeof(Report) + 4 * MAX_WINDOWS * levels)
            if not memory:
                raise MemoryError
            thread.reports, self.levels = <Report *>memory, levels
            thread.frontier = <uint32_t *>(thread.reports + MAX_FINISHED + levels)
        if self.seals != self.engine.forest.seals:
            self.seals, thread.leaf_cursor, thread.node_cursor = self.engine.forest.seals, Cursor(0, 0), Cursor(0, 0)
        self.clear()
        # The way back down to the frontier is free, so that every slice gets something new done.
        thread.next_clock_check = WORK_PER_CLOCK_CHECK + 1000 * levels
        with nogil:
            if radix == 3:
                run_from_root(<Three *>NULL, thread)
            else:
                run_from_root(<Two *>NULL, thread)

    @property
    def work(self):
        return self.thread.work

    def reports(self):
        cdef Report *report
        found = []
        for n in range(self.thread.report_count):
            report = self.thread.reports + <int>n
            found.append((report.node, report.tag, report.level, report.work, report.done, report.part))
        return found

    def frontier(self):
        return [id for id in self.thread.frontier[: self.thread.frontier_count] if id]
