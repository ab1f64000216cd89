"""The kernels of kernel.h, made ready for one rule and one instruction set."""

from functools import lru_cache

from lifestore.rules import LIFE
from lifestore.rules.rule import plain_table

cdef extern from "kernel.h":
    const Kernels *find_kernels(int instructions)

INSTRUCTION_SETS = ("portable", "avx2", "avx512")


def instruction_sets():
    return [name for number, name in enumerate(INSTRUCTION_SETS) if find_kernels(number)]


cdef class Kernel:
    def __cinit__(self, rule, str instructions):
        cdef const Kernels *found = find_kernels(INSTRUCTION_SETS.index(instructions))
        if not found:
            raise ValueError(f"this processor has no {instructions}")
        self.run, self.circuit.is_life, self.slowdown = found[0], plain_table(rule) == LIFE.table, 1
        if not self.circuit.is_life:
            from .circuits import compile_rule, uses_counts

            gates = compile_rule(plain_table(rule))
            if len(gates) > MAX_GATES:
                raise ValueError("the rule's circuit has too many gates")
            self.circuit.uses_counts, self.circuit.gate_count = uses_counts(gates), len(gates)
            for place, gate in enumerate(gates):
                self.circuit.gates[<int>place] = gate._asdict()
            self.slowdown = 2 + len(gates) // 4


@lru_cache(maxsize=32)
def kernel_for(rule, instructions=None):
    return Kernel(rule, instructions or instruction_sets()[-1])
