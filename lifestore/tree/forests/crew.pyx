# cython: boundscheck=False, wraparound=False
"""Threads that do one memoized walk together, and all stop while a table that they share grows."""

from functools import partial
from threading import Barrier, BrokenBarrierError

from cpython.exc cimport PyErr_CheckSignals

from lifestore.tree.forests.table cimport CHUNK, atomic_store, grow

from lifestore.threads import run_together


class _LongWalk(Exception):
    pass


cdef class Crew:
    # The subclass sets the tables. `check` is called now and then, on the first thread, and may raise.

    def make_room(self):
        cdef Table *table
        for table in self.tables:
            if table.used + CHUNK > table.capacity:
                grow(table)
            table.limit = table.capacity
        atomic_store(&self.is_meeting, False, RELAXED)

    def walk(self, walker, int threads, check):
        """Gives what `walker(number)` gives. A walk that is not short starts again, on that many threads."""
        outcomes = []
        self.check, self.barrier, self.is_alone = check, None, threads == 1
        self.make_room()
        try:
            try:
                return walker(0)
            except _LongWalk:
                self.barrier = Barrier(threads, self.make_room)
            loops = [partial(self.take_part, walker, number, outcomes) for number in range(threads)]
            run_together(partial(self.lead, loops[0]), loops[1:])
            if not outcomes:  # The system has too few threads.
                return self.walk(walker, 1, check)
        finally:
            self.check = None
        if isinstance(outcomes[0], BaseException):
            raise outcomes[0]
        return outcomes[0]

    def lead(self, loop, int helpers):
        if 1 + helpers < self.barrier.parties:
            self.break_up()
        else:
            loop()

    def take_part(self, walker, int number, list outcomes):
        # The first to get an outcome has it for all.
        try:
            outcomes.append(walker(number))
        except BrokenBarrierError:
            pass
        except BaseException as error:
            outcomes.insert(len(outcomes) if isinstance(error, Exception) else 0, error)
        finally:
            self.break_up()

    def break_up(self):
        atomic_store(&self.is_meeting, True, RELAXED)
        self.barrier.abort()


cdef class Hand:
    cdef int pause(self, bint needs_room) except -1:
        cdef Crew crew = self.crew
        if crew.barrier is None:
            if needs_room:
                crew.make_room()
            elif not crew.is_alone:
                raise _LongWalk
        elif needs_room or atomic_load(&crew.is_meeting, RELAXED):
            atomic_store(&crew.is_meeting, True, RELAXED)
            crew.barrier.wait()
        if self.number == 0 and not needs_room:
            PyErr_CheckSignals()
            crew.check()
        return 0
