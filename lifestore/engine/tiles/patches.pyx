# cython: boundscheck=False, wraparound=False, cdivision=True
"""The patches of a plane: where they live, and finding one by its position. A patch never moves."""

from libc.stdlib cimport calloc, free
from libc.string cimport memset
from posix.stdlib cimport posix_memalign

from lifestore.tree.forests.table cimport RELEASE, finish_hash, prefer_huge_pages

cdef extern from * nogil:
    void link "__atomic_store_n"(Patch **, Patch *, int)

cdef enum:
    FIRST_SLOTS = 64
    FIRST_BLOCK = 16 << 10
    HUGE_PAGE = 2 << 20
    LINE = 64


cdef Patch *new_patch(Patches *patches) noexcept nogil:
    cdef Patch *patch = patches.unused
    cdef size_t size = FIRST_BLOCK + patches.size if patches.size < HUGE_PAGE // 4 else HUGE_PAGE
    cdef void *block
    if patch:
        patches.unused = patch.near[0]
    else:
        if not patches.fresh_count:
            if posix_memalign(&block, HUGE_PAGE if size == HUGE_PAGE else LINE, size):
                return NULL
            if size == HUGE_PAGE:
                prefer_huge_pages(block, size)
            (<void **>block)[0], patches.blocks = patches.blocks, block
            patches.fresh, patches.fresh_count = <Patch *>(<char *>block + LINE), (size - LINE) // sizeof(Patch)
            patches.size += size
        patch, patches.fresh, patches.fresh_count = patches.fresh, patches.fresh + 1, patches.fresh_count - 1
    return <Patch *>memset(patch, 0, sizeof(Patch))


cdef int open_patches(Patches *patches) except -1:
    memset(patches, 0, sizeof(Patches))
    patches.index, patches.blank = <Patch **>calloc(FIRST_SLOTS, sizeof(Patch *)), new_patch(patches)
    if not patches.index or not patches.blank:
        raise MemoryError
    patches.slots = FIRST_SLOTS
    return 0


cdef void close_patches(Patches *patches) noexcept:
    cdef void *block
    while block := patches.blocks:
        patches.blocks = (<void **>block)[0]
        free(block)
    free(patches.index)
    memset(patches, 0, sizeof(Patches))


cdef inline Patch **slot_of(Patch **index, size_t slots, int64_t x, int64_t y) noexcept nogil:
    cdef size_t place = finish_hash(<uint64_t>x * 0xD6E8FEB86659FD93ULL + <uint64_t>y * 0xA0761D6478BD642FULL) >> 24
    while index[place & slots - 1] and (index[place & slots - 1].x != x or index[place & slots - 1].y != y):
        place += 1
    return index + (place & slots - 1)


cdef bint reindex(Patches *patches, size_t slots) noexcept nogil:
    cdef Patch **index = <Patch **>calloc(slots, sizeof(Patch *))
    cdef Patch *patch
    cdef size_t place
    if not index:
        return False
    for place in range(patches.slots):
        if (patch := patches.index[place]) and patch.near[4]:
            slot_of(index, slots, patch.x, patch.y)[0] = patch
    free(patches.index)
    patches.index, patches.slots = index, slots
    return True


cdef Patch *find_patch(const Patches *patches, int64_t x, int64_t y) noexcept nogil:
    return slot_of(patches.index, patches.slots, x, y)[0]


cdef Patch *patch_at(Patches *patches, int64_t x, int64_t y) noexcept nogil:
    # Makes it if there is none, and is NULL if memory has run out. Threads may be reading the others meanwhile:
    # to them a new patch is as good as the blank one.
    if 2 * patches.count >= patches.slots and not reindex(patches, 4 * patches.slots):
        return NULL
    cdef Patch **slot = slot_of(patches.index, patches.slots, x, y)
    cdef Patch *patch = slot[0]
    cdef int place
    if patch or not (patch := new_patch(patches)):
        return patch
    patch.x, patch.y, slot[0] = x, y, patch
    patches.count += 1
    for place in range(9):
        slot = slot_of(patches.index, patches.slots, x + place % 3 - 1, y + place // 3 - 1)
        patch.near[place] = slot[0] if slot[0] else patches.blank
    for place in range(9):
        if patch.near[place] != patches.blank:
            link(patch.near[place].near + 8 - place, patch, RELEASE)
    return patch


cdef int drop_patches(Patches *patches, bint (*gives_up)(Patch *) noexcept) except -1:
    cdef Patch *patch
    cdef size_t slot
    cdef int place
    for slot in range(patches.slots):
        if (patch := patches.index[slot]) and gives_up(patch):
            for place in range(9):
                if place != 4:
                    patch.near[place].near[8 - place] = patches.blank
            patch.near[0], patch.near[4], patches.unused = patches.unused, NULL, patch
            patches.count -= 1
    if not reindex(patches, patches.slots):
        raise MemoryError
    return 0
