# The HashLife recursion, for radix 3 and radix 2 from one source.
#
# To evolve a node, lay its grandchildren out as a grid. Each radix × radix window of the grid is a node one
# level down, and evolving it gives its centre. A round does this for every window and shrinks the grid:
# 9 → 7 → 5 → 3, or 4 → 3 → 2. The last grid is the result. A node of leaves goes to the kernel instead.
#
# Threads all start at the root. Each claims the windows that nobody has yet, then helps inside the rest.
#
# Nothing here calls Python. At a deadline or a full table every thread unwinds and reports where it was.
# The caller saves, collects or grows, and starts again; the memoized results lead straight back there.

# Empty types whose only job is to have each radix compiled with its sizes as constants.
cdef struct Two:
    char unused
cdef struct Three:
    char unused
cdef struct Layered:  # Radix 2, with the overlays of layers.pxi.
    char unused
ctypedef fused Radix:
    Two
    Three
    Layered

cdef enum:
    MAX_LEVELS = 1040
    MAX_WINDOWS = 49 + 25 + 9
    MAX_FINISHED = 4096       # reports of finished nodes in one slice
    # Work is counted in rough nanoseconds, so that it does not depend on the load of the machine.
    WORK_PER_CLOCK_CHECK = 30_000
    WORK_WORTH_REPORTING = 500_000
    SPINS_BEFORE_HELPING = 2000

cdef extern from *:
    const uint32_t UNWOUND "UINT32_MAX"

cdef struct Courses:  # See courses.pxi.
    uint32_t *by_node
    size_t size
    int top_level
    Table lanes

cdef struct Jump:
    Table *leaves
    Table *nodes
    Table *partials
    Kernels run
    const Circuit *circuit
    Courses courses
    uint32_t kernel_work
    uint32_t root
    int level
    int leaf_steps                  # of a partial node of leaves
    uint8_t full_rounds[MAX_LEVELS]  # of a partial node, by level
    uint32_t tags[MAX_LEVELS]       # 0 where the steps are whole jumps of that level
    double deadline
    uint32_t stop

cdef struct Report:
    uint32_t node
    uint32_t tag
    int level
    uint64_t work
    float done     # the share of an unwound node that is done
    float part     # the share that one of its windows is; 0 for a finished node

cdef struct Thread:
    Jump *jump
    Cursor leaf_cursor, node_cursor, partial_cursor, lane_cursor
    int tracing                     # The level of the nodes whose course it was finding when it was unwound.
    uint64_t work, next_clock_check
    Report *reports
    int report_count
    uint32_t *frontier
    int frontier_count
    char padding[64]


cdef inline uint32_t stop(Thread *thread) noexcept nogil:
    atomic_store(&thread.jump.stop, True, RELAXED)
    return UNWOUND


cdef inline bint is_time_up(Thread *thread) noexcept nogil:
    if thread.work < thread.next_clock_check:
        return False
    thread.next_clock_check = thread.work + WORK_PER_CLOCK_CHECK
    return atomic_load(&thread.jump.stop, RELAXED) or now() >= thread.jump.deadline


cdef inline int radix_of(Radix *radix) noexcept nogil:
    if Radix is Three:
        return 3
    else:
        return 2


cdef inline int kernel_level(Radix *radix) noexcept nogil:
    return 4 - radix_of(radix)


cdef inline uint32_t join(Radix *radix, Thread *thread, uint32_t *key, int level) noexcept nogil:
    # `key` has the children, and room for the level after them.
    cdef int count = radix_of(radix) * radix_of(radix)
    cdef Table *nodes = thread.jump.nodes
    if is_blank(key, count):
        return 0
    key[count] = level
    cdef uint64_t hash = hash_window(key, radix_of(radix), radix_of(radix))
    cdef uint32_t id = intern(nodes, &thread.node_cursor, key, hash, count + 1, count + 2)
    return id if id else stop(thread)


cdef inline uint32_t add_leaf(Thread *thread, const uint32_t *cells, int words) noexcept nogil:
    cdef Table *leaves = thread.jump.leaves
    if is_blank(cells, words):
        return 0
    cdef uint32_t id = intern(leaves, &thread.leaf_cursor, cells, hash_key(leaves, cells, words), words, words)
    return id if id else stop(thread)


cdef inline uint32_t evolve_leaves(Radix *radix, Thread *thread, const uint32_t *ids, int steps) noexcept nogil:
    cdef int count = radix_of(radix) * radix_of(radix), words = 8 if count == 9 else 32, i
    cdef Jump *jump = thread.jump
    cdef const uint16_t *leaves[9]
    cdef uint32_t centre[32]
    for i in range(count):
        leaves[i] = <uint16_t *>record(jump.leaves, ids[i], words)
    (jump.run.evolve_nine if count == 9 else jump.run.evolve_four)(jump.circuit, leaves, steps, <uint16_t *>centre)
    thread.work += jump.kernel_work
    return add_leaf(thread, centre, words)


cdef bint take_centres(Thread *thread, uint32_t *grid, int level) noexcept nogil:
    # A radix-2 round of no steps. (At radix 3 a window's centre is one of its nodes.)
    cdef uint32_t window[5]
    cdef int i, quarter
    for i in range(9):
        for quarter in range(4):
            window[quarter] = grid[4 * (i // 3 + quarter // 2) + i % 3 + quarter % 2]
        if level == 1:
            grid[i] = 0 if is_blank(window, 4) else evolve_leaves(<Two *>NULL, thread, window, 0)
        else:
            for quarter in range(4):
                window[quarter] = record(thread.jump.nodes, window[quarter], 6)[3 - quarter]
            grid[i] = join(<Two *>NULL, thread, window, level)
        if grid[i] == UNWOUND:
            return False
    return True


cdef inline uint32_t *result_slot(Radix *radix, Thread *thread, uint32_t node, uint32_t tag) noexcept nogil:
    cdef int count = radix_of(radix) * radix_of(radix)
    if not tag:
        return record(thread.jump.nodes, node, count + 2) + count + 1
    cdef uint32_t[2] key = [node, tag]
    cdef Table *partials = thread.jump.partials
    cdef uint32_t entry = intern(partials, &thread.partial_cursor, key, hash_key(partials, key, 2), 2, 3)
    return record(partials, entry, 3) + 2 if entry else NULL


cdef inline uint32_t settle(
    Radix *radix, Thread *thread, uint32_t node, int level, uint32_t tag, uint32_t *slot, bint claimed
) noexcept nogil:
    # The one place that memoizes a result, and never an unfinished one.
    cdef int r = radix_of(radix)
    cdef uint32_t result, expected = CLAIMED
    if Radix is Layered:
        result = evolve_layers(thread, node, level, tag)
    elif level == kernel_level(radix):
        result = evolve_leaves(radix, thread, record(thread.jump.nodes, node, r * r + 2), thread.jump.leaf_steps if tag else 16)
    else:
        result = evolve(radix, thread, node, level, tag)
    if result != UNWOUND:
        atomic_store(slot, result + KNOWN, RELEASE)
    elif claimed:
        atomic_swap_if(slot, &expected, UNKNOWN, False, RELAXED, RELAXED)
    return result


cdef uint32_t help_or_wait(
    Radix *radix, Thread *thread, uint32_t node, int level, uint32_t tag, uint32_t *slot
) noexcept nogil:
    # For a node that another thread has claimed. A small one is done before help could make it faster.
    cdef uint32_t state
    cdef int spins = 0
    while (state := atomic_load(slot, ACQUIRE)) < KNOWN:
        if level > kernel_level(radix) + 3 - radix_of(radix) or spins == SPINS_BEFORE_HELPING:
            return settle(radix, thread, node, level, tag, slot, False)
        spins += 1
    return state - KNOWN


cdef inline bint is_window(const uint32_t *node, const uint32_t *grid, int side, int r, int level) noexcept nogil:
    cdef uint64_t differences = node[r * r] ^ level
    cdef int row
    for row in range(r):
        differences |= pair(node + r * row) ^ pair(grid + side * row)
        if r == 3:
            differences |= node[3 * row + 2] ^ grid[side * row + 2]
    return differences == 0


cdef inline uint32_t join_window(
    Radix *radix, Thread *thread, const uint32_t *grid, int side, int level, uint64_t hash
) noexcept nogil:
    cdef int r = radix_of(radix), row
    cdef uint32_t key[10]
    for row in range(r):
        memcpy(key + r * row, grid + row * side, 4 * r)
    key[r * r] = level
    return intern(thread.jump.nodes, &thread.node_cursor, key, hash, r * r + 1, r * r + 2)


cdef inline int find_windows(
    Radix *radix, Thread *thread, const uint32_t *children, const uint32_t *grid, int side, int level,
    uint32_t *windows, uint8_t *places,
) noexcept nogil:
    # Gives the number of windows that are not empty, and lists their places. It is -1 if a table is full.
    cdef int r = radix_of(radix), stride = r * r + 2, across = side - r + 1, live = 0, i, x, y
    cdef uint32_t occupied[9]
    cdef uint32_t guesses[49]
    cdef uint64_t hashes[49]
    cdef uint8_t corners[49]
    cdef uint32_t id, bits
    cdef Table *nodes = thread.jump.nodes
    cdef uint32_t *index = nodes.index
    cdef uint32_t mask = nodes.mask

    for y in range(side):
        occupied[y] = 0
        for x in range(side):
            occupied[y] |= <uint32_t>(grid[y * side + x] != 0) << x
    # The windows are independent, so their cache misses can overlap: first the index, then the records.
    for y in range(across):
        bits = occupied[y] | occupied[y + 1] | occupied[y + r - 1]
        bits = (bits | bits >> 1 | bits >> (r - 1)) & ((1 << across) - 1)
        while bits:
            x = trailing_zeros(bits)
            bits &= bits - 1
            places[live], corners[live] = y * across + x, y * side + x
            hashes[live] = hash_window(grid + y * side + x, side, r)
            # In a first round, some windows are simply the node's children.
            guesses[live] = children[y // r * r + x // r] if side == r * r and x % r == y % r == 0 else 0
            prefetch(index + (0 if guesses[live] else home(nodes, hashes[live])))
            live += 1
    for i in range(live):
        id = atomic_load(index + (0 if guesses[i] else home(nodes, hashes[i])), ACQUIRE)
        guesses[i] = guesses[i] or (id & mask if (id ^ <uint32_t>hashes[i]) <= mask else 0)
        prefetch(record(nodes, guesses[i], stride))
        prefetch(record(nodes, guesses[i], stride) + stride - 1)
    memset(windows, 0, 4 * across * across)
    for i in range(live):
        id = guesses[i]
        if not is_window(record(nodes, id, stride), grid + corners[i], side, r, level):
            if not (id := join_window(radix, thread, grid + corners[i], side, level, hashes[i])):
                return -1
        windows[places[i]] = id
    return live


cdef inline int evolve_windows(
    Radix *radix, Thread *thread, const uint32_t *windows, uint8_t *places, int live, uint32_t *grid, int side,
    int level, uint32_t tag,
) noexcept nogil:
    # Replaces the grid by its windows' results. Gives -1, or how many had been done when it was unwound.
    cdef int across = side - radix_of(radix) + 1, open = 0, waiting = 0, i, n
    cdef uint32_t results[49]
    cdef uint32_t *slots[49]
    cdef uint32_t state, id
    cdef Table *below = thread.jump.leaves if level == kernel_level(radix) else thread.jump.nodes

    memset(results, 0, 4 * across * across)
    for i in range(live):
        n = places[i]
        slots[open] = result_slot(radix, thread, windows[n], tag)
        if not slots[open]:
            stop(thread)
            return 0
        state = atomic_load(slots[open], ACQUIRE)
        results[n], places[open] = state - KNOWN, n
        open += state < KNOWN
    if open:
        for i in range(side * side):
            prefetch(record(below, grid[i], below.stride))
    memcpy(grid, results, 4 * across * across)

    for i in range(open):
        n = places[i]
        state = atomic_load(slots[i], ACQUIRE)
        if state == UNKNOWN and atomic_swap_if(slots[i], &state, CLAIMED, False, ACQUIRE, ACQUIRE):
            id = settle(radix, thread, windows[n], level, tag, slots[i], True)
            if id == UNWOUND:
                return live - open + i - waiting
            grid[n] = id
        elif state == CLAIMED:
            places[waiting], slots[waiting] = n, slots[i]
            waiting += 1
        else:
            grid[n] = state - KNOWN
    for i in range(waiting):
        n = places[i]
        id = help_or_wait(radix, thread, windows[n], level, tag, slots[i])
        if id == UNWOUND:
            return live - waiting + i
        grid[n] = id
    return -1


cdef inline int run_round(
    Radix *radix, Thread *thread, const uint32_t *children, uint32_t *grid, int side, int level, uint32_t tag,
    uint32_t *windows, int *total,
) noexcept nogil:
    cdef uint8_t places[49]
    total[0] = find_windows(radix, thread, children, grid, side, level, windows, places)
    if total[0] < 0:
        stop(thread)
        return 0
    return evolve_windows(radix, thread, windows, places, total[0], grid, side, level, tag)


cdef inline void lay_out(Radix *radix, const Table *nodes, const uint32_t *children, uint32_t *grid) noexcept nogil:
    cdef int r = radix_of(radix), i, row
    for i in range(r * r):
        for row in range(r):
            memcpy(grid + (i // r * r + row) * r * r + i % r * r, record(nodes, children[i], r * r + 2) + r * row, 4 * r)


cdef void note_frontier(Thread *thread, const uint32_t *windows, int count) noexcept nogil:
    memcpy(thread.frontier + thread.frontier_count, windows, 4 * count)
    thread.frontier_count += count


cdef void note_unwound(
    Thread *thread, uint32_t node, uint32_t tag, int level, uint64_t work, int turn, int rounds, int done, int total
) noexcept nogil:
    cdef float part = 1.0 / (max(total, 1) * rounds)
    thread.reports[thread.report_count] = Report(node, tag, level, work, turn / <float>rounds + max(done, 0) * part, part)
    thread.report_count += 1


cdef uint32_t evolve(Radix *radix, Thread *thread, uint32_t node, int level, uint32_t tag) noexcept nogil:
    cdef int r = radix_of(radix), side = r * r, rounds = r, full_rounds = r, seen = 0, done = -1, total = 0, turn = 0, i
    cdef Jump *jump = thread.jump
    cdef uint32_t grid[81]
    cdef uint32_t windows[MAX_WINDOWS]
    cdef const uint32_t *children = record(jump.nodes, node, r * r + 2)
    cdef uint32_t window_tag, result
    cdef uint64_t work_before = thread.work

    if is_time_up(thread):
        return stop(thread)
    thread.work += 1000 if r == 3 else 400

    lay_out(radix, jump.nodes, children, grid)
    if tag:  # Fewer steps take fewer rounds, on the inner part of the grid.
        full_rounds = jump.full_rounds[level]
        rounds = full_rounds + (jump.tags[level - 1] != 0)
        if Radix is Three:
            side = 3 + 2 * rounds
            for i in range(side * side):
                grid[i] = grid[(i // side + 3 - rounds) * 9 + i % side + 3 - rounds]
        elif rounds == 1:
            side = 3
            if not take_centres(thread, grid, level - 2):
                return UNWOUND

    for turn in range(rounds):
        window_tag = 0 if turn < full_rounds else jump.tags[level - 1]
        # With a constant side, the loops unroll.
        if side == r * r:
            done = run_round(radix, thread, children, grid, r * r, level - 1, window_tag, windows + seen, &total)
        elif Radix is Three and side == 7:
            done = run_round(radix, thread, children, grid, 7, level - 1, window_tag, windows + seen, &total)
        else:
            done = run_round(radix, thread, children, grid, 2 * r - 1, level - 1, window_tag, windows + seen, &total)
        side -= r - 1
        seen += side * side
        if done >= 0:
            break

    result = UNWOUND if done >= 0 else join(radix, thread, grid, level - 1)
    if result == UNWOUND:
        note_frontier(thread, windows, seen)
        note_unwound(thread, node, tag, level, thread.work - work_before, turn, rounds, done, total)
    elif Radix is Three and thread.work - work_before >= WORK_WORTH_REPORTING and thread.report_count < MAX_FINISHED:
        thread.reports[thread.report_count] = Report(node, tag, level, thread.work - work_before, 1, 0)
        thread.report_count += 1
    return result


cdef void run_from_root(Radix *radix, Thread *thread) noexcept nogil:
    cdef Jump *jump = thread.jump
    cdef uint32_t tag = jump.tags[jump.level]
    cdef uint32_t *slot = result_slot(radix, thread, jump.root, tag)
    if slot and atomic_load(slot, ACQUIRE) < KNOWN:
        settle(radix, thread, jump.root, jump.level, tag, slot, False)
