# The recursion of StreamLife: HashLife at radix 2 on two layers, the second for what flies north or west.
#
# Where streams pass each other, HashLife meets every pairing of their parts. Here an overlay of two layers that
# cannot meet is evolved a layer at a time, so each part is met once. Any other goes through the usual rounds with
# two grids, down to the kernel, which evolves their cells together and sorts the result into layers again.
#
# Only the union of the layers means anything. A window with one layer is just that layer's node.


cdef inline void split(const Table *nodes, uint32_t id, uint32_t *first, uint32_t *second) noexcept nogil:
    cdef const uint32_t *layers = record(nodes, id ^ OVERLAID if id & OVERLAID else 0, 6)
    first[0], second[0] = layers[0] if id & OVERLAID else id, layers[1]


cdef inline uint32_t overlay(Thread *thread, uint32_t first, uint32_t second, int level) noexcept nogil:
    if first == UNWOUND or second == UNWOUND:
        return UNWOUND
    if not second:
        return first
    cdef uint32_t[5] key = [first, second, 0, 0, 0]
    cdef uint32_t id = join(<Two *>NULL, thread, key, OVERLAY + level + 1)
    return id | OVERLAID


cdef inline int run_layered_round(
    Thread *thread, const uint32_t **children, uint32_t *grid, uint32_t *second, int side, int level, uint32_t tag,
    uint32_t *windows, int *total,
) noexcept nogil:
    cdef Table *nodes = thread.jump.nodes
    cdef int count = (side - 1) * (side - 1), live, done, n
    cdef uint32_t others[9]
    cdef uint8_t places[9]
    live = find_windows(<Two *>NULL, thread, children[0], grid, side, level, windows, places)
    if live >= 0 and not is_blank(second, side * side):
        live = min(find_windows(<Two *>NULL, thread, children[1], second, side, level, others, places), 0)
        for n in range(count):
            prefetch(nodes.index + (home(nodes, hash_overlay(windows[n], others[n])) if windows[n] and others[n] else 0))
        for n in range(count if live == 0 else 0):
            if windows[n] and others[n]:
                others[n] = overlay(thread, windows[n], others[n], level)
                if others[n] == UNWOUND:
                    return 0
            windows[n] = others[n] & ~OVERLAID or windows[n]
            places[live] = n
            live += windows[n] != 0
    if live < 0:
        stop(thread)
        return 0
    total[0] = live
    done = evolve_windows(<Layered *>NULL, thread, windows, places, live, grid, side, level, tag)
    for n in range(count if done < 0 else 0):
        split(nodes, grid[n], grid + n, second + n)
    return done


cdef inline uint64_t hash_overlay(uint32_t first, uint32_t second) noexcept nogil:
    cdef uint32_t[4] key = [first, second, 0, 0]
    return hash_window(key, 2, 2)


cdef uint32_t evolve_layered_leaves(Thread *thread, const uint32_t **children, int steps) noexcept nogil:
    cdef const uint16_t *leaves[2][4]
    cdef uint32_t centres[64]
    cdef int i
    for i in range(8):
        leaves[i // 4][i % 4] = <uint16_t *>record(thread.jump.leaves, children[i // 4][i % 4], 32)
    thread.jump.run.evolve_layers(leaves[0], leaves[1], steps, <uint16_t *>centres)
    thread.work += 500
    return overlay(thread, add_leaf(thread, centres, 32), add_leaf(thread, centres + 32, 32), 1)


cdef uint32_t evolve_apart(Thread *thread, uint32_t *layers, int level, uint32_t tag) noexcept nogil:
    # Gives 0 if that is of no use, as when a result has two layers itself.
    cdef uint32_t results[16]
    cdef uint8_t[2] places = [1, 0]
    cdef uint32_t first, second
    cdef int i
    memset(results, 0, sizeof(results))
    if evolve_windows(<Layered *>NULL, thread, layers, places, 1 + (layers[0] != 0), results, 3, level, tag) >= 0:
        note_frontier(thread, layers, 2)
        return UNWOUND
    if not results[0] or not results[1]:
        return (results[0] | results[1]) + 1
    for i in range(2):
        split(thread.jump.nodes, results[i], &first, &second)
        if first and second:
            return 0
        results[i] = first | second
    first = overlay(thread, results[0], results[1], level - 1)
    return first + (first != UNWOUND)


cdef uint32_t evolve_layers(Thread *thread, uint32_t node, int level, uint32_t tag) noexcept nogil:
    cdef Jump *jump = thread.jump
    cdef int rounds = 2, full_rounds = 2, side = 4, seen = 0, done = -1, total = 0, turn = 0, i
    cdef uint32_t grids[2][16]
    cdef uint32_t windows[9 + 4]
    cdef uint32_t layers[2]
    cdef const uint32_t *children[2]
    cdef uint32_t window_tag, result
    cdef uint64_t work_before = thread.work

    split(jump.nodes, node | (OVERLAID if record(jump.nodes, node, 6)[4] >= OVERLAY else 0), layers, layers + 1)
    for i in range(2):
        children[i] = record(jump.nodes, layers[i], 6)
    if level == 2:
        return evolve_layered_leaves(thread, children, jump.leaf_steps if tag else 16)
    if is_time_up(thread):
        return stop(thread)
    thread.work += 500
    if layers[1]:
        result = cannot_meet(thread, layers[0], layers[1], level) if layers[0] else 1
        if result and result != UNWOUND:
            result = evolve_apart(thread, layers, level, tag)
        if result:
            return result - (result != UNWOUND)

    for i in range(2):
        lay_out(<Two *>NULL, jump.nodes, children[i], grids[i])
    if tag:
        full_rounds = jump.full_rounds[level]
        rounds = full_rounds + (jump.tags[level - 1] != 0)
        if rounds == 1:
            side = 3
            if not take_centres(thread, grids[0], level - 2) or not take_centres(thread, grids[1], level - 2):
                return UNWOUND
    memset(windows, 0, sizeof(windows))
    for turn in range(rounds):
        window_tag = 0 if turn < full_rounds else jump.tags[level - 1]
        if side == 4:
            done = run_layered_round(thread, children, grids[0], grids[1], 4, level - 1, window_tag, windows + seen, &total)
        else:
            done = run_layered_round(thread, children, grids[0], grids[1], 3, level - 1, window_tag, windows + seen, &total)
        side -= 1
        seen += side * side
        if done >= 0:
            break
    result = UNWOUND
    if done < 0:
        result = overlay(
            thread, join(<Two *>NULL, thread, grids[0], level - 1), join(<Two *>NULL, thread, grids[1], level - 1), level - 1
        )
    if result == UNWOUND:
        note_frontier(thread, windows, seen)
        note_unwound(thread, node, tag, level, thread.work - work_before, turn, rounds, done, total)
    return result
