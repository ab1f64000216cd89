from libc.stdint cimport uint64_t

from lifestore.engine.kernel.kernels cimport Kernel
from lifestore.engine.tiles.plane cimport Plane
from lifestore.tree.squares cimport Squares

cpdef Plane plane_of(Squares squares, Kernel kernel)
cpdef uint64_t advance(Plane plane, uint64_t steps, double seconds) except? 0
cpdef Squares squares_on(Plane plane)
cdef long population_of(Plane plane) noexcept
