/* The kernel's one source. kernel.c defines NAME, TARGET and LANES, then includes this.
 *
 * A row of the square is one 64-bit lane. Each step writes a cell where its top left neighbour was.
 * So the light cone, the part that is still right, stays in the top left corner and loses two rows
 * and two columns a step, and the loops shrink with it.
 */
#define INLINE static inline __attribute__((always_inline)) TARGET
#define Vector NAME(Vector)
#define Words NAME(Words)
#define Row NAME(Row)

typedef uint64_t Vector __attribute__((vector_size(8 * LANES)));
typedef uint16_t Words __attribute__((vector_size(2 * LANES)));

#if LANES == 8
#define LOGIC(a, b, c, table) ((Vector)_mm512_ternarylogic_epi64((__m512i)(a), (__m512i)(b), (__m512i)(c), table))
#define XOR3(a, b, c) LOGIC(a, b, c, 0x96)
#define MAJORITY(a, b, c) LOGIC(a, b, c, 0xe8)
#define CHOOSE(test, set, clear) LOGIC(test, set, clear, 0xca)
#else
#define XOR3(a, b, c) ((a) ^ (b) ^ (c))
#define MAJORITY(a, b, c) (((a) & (b)) | (((a) ^ (b)) & (c)))
#define CHOOSE(test, set, clear) ((clear) ^ ((test) & ((set) ^ (clear))))
#if LANES == 4
#define ROWS_FROM(n) n, n + 1, n + 2, n + 3
#else
#define ROWS_FROM(n) n, n + 1
#endif
#endif

#if LANES == 8
#define BELOW(upper, lower, n) ((Vector)_mm512_alignr_epi64((__m512i)(lower), (__m512i)(upper), n))
#elif defined(__clang__)
#define BELOW(upper, lower, n) __builtin_shufflevector(upper, lower, ROWS_FROM(n))
#else
#define BELOW(upper, lower, n) __builtin_shuffle(upper, lower, (Vector){ROWS_FROM(n)})
#endif

/* For each cell of some rows: the two-bit count of it and the two to its right, and the middle one. */
typedef struct { Vector ones, twos, middle; } Row;

INLINE Vector NAME(widen)(const uint16_t *rows) {
#if LANES == 8
    return (Vector)_mm512_cvtepu16_epi64(_mm_loadu_si128((const __m128i *)rows));
#elif LANES == 4
    return (Vector)_mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)rows));
#else
    return (Vector){rows[0], rows[1]};
#endif
}

INLINE Row NAME(count_across)(Vector left) {
    Vector middle = left >> 1, right = left >> 2;
    return (Row){XOR3(left, middle, right), MAJORITY(left, middle, right), middle};
}

INLINE Vector NAME(next_state)(const KernelRule *rule, int kind, Row upper, Row lower) {
    Vector ones_1 = BELOW(upper.ones, lower.ones, 1), ones_2 = BELOW(upper.ones, lower.ones, 2);
    Vector twos_1 = BELOW(upper.twos, lower.twos, 1), twos_2 = BELOW(upper.twos, lower.twos, 2);
    Vector centre = BELOW(upper.middle, lower.middle, 1);
    /* The nine cells add up to ones + 2 * (carry + twos) + 4 * fours. */
    Vector ones = XOR3(upper.ones, ones_1, ones_2), carry = MAJORITY(upper.ones, ones_1, ones_2);
    Vector twos = XOR3(upper.twos, twos_1, twos_2), fours = MAJORITY(upper.twos, twos_1, twos_2);
    if (kind == RULE_LIFE) {
#if LANES == 8
        /* The same function as below in three gates, the fewest that an exhaustive search finds. */
        return LOGIC(LOGIC(LOGIC(fours, carry, ones, 0x16), fours, twos, 0x9e), centre, ones, 0x0e);
#else
        return (ones ^ fours ^ (carry & twos)) & ~(ones ^ carry ^ twos) & (ones | centre);
#endif
    }
    Vector by_pairs[5], zero = {0};
    for (int pairs = 0; pairs < 5; pairs++) {
        Vector even = CHOOSE(centre, zero + rule->next[1][2 * pairs], zero + rule->next[0][2 * pairs]);
        Vector odd = CHOOSE(centre, zero + rule->next[1][2 * pairs + 1], zero + rule->next[0][2 * pairs + 1]);
        by_pairs[pairs] = CHOOSE(ones, odd, even);
    }
    Vector one_of = CHOOSE(fours, by_pairs[3], by_pairs[1]);
    Vector neither = CHOOSE(fours, by_pairs[2], by_pairs[0]), both = CHOOSE(fours, by_pairs[4], by_pairs[2]);
    return CHOOSE(carry ^ twos, one_of, CHOOSE(carry, both, neither));
}

/* Any rule at all: its decision diagram, run on all the rows at once. */
INLINE void NAME(step_by_diagram)(const KernelRule *rule, Vector *rows, int count) {
    Vector cells[9][64 / LANES], values[MAX_CHOICES + 2][64 / LANES], zero = {0};
    for (int i = 0; i < count; i++) {
        Vector second = BELOW(rows[i], rows[i + 1], 1), third = BELOW(rows[i], rows[i + 1], 2);
        for (int x = 0; x < 3; x++)
            cells[x][i] = rows[i] >> x, cells[3 + x][i] = second >> x, cells[6 + x][i] = third >> x;
        values[0][i] = zero, values[1][i] = ~zero;
    }
    for (int n = 0; n < rule->choice_count; n++) {
        const Vector *test = cells[rule->choices[n].cell];
        const Vector *set = values[rule->choices[n].set], *clear = values[rule->choices[n].clear];
        for (int i = 0; i < count; i++) values[n + 2][i] = CHOOSE(test[i], set[i], clear[i]);
    }
    for (int i = 0; i < count; i++) rows[i] = values[rule->choice_count + 1][i];
}

/* One step of this many vectors of rows. What lies below them is outside the light cone. */
INLINE void NAME(step)(const KernelRule *rule, int kind, Vector *rows, int count) {
    if (kind == RULE_DIAGRAM) {
        NAME(step_by_diagram)(rule, rows, count);
        return;
    }
    Row upper = NAME(count_across)(rows[0]);
#pragma GCC unroll 16
    for (int i = 0; i < count; i++) {
        Row lower = i + 1 < count ? NAME(count_across)(rows[i + 1]) : upper;
        rows[i] = NAME(next_state)(rule, kind, upper, lower);
        upper = lower;
    }
}

INLINE void NAME(evolve)(const KernelRule *rule, int kind, int radix, const uint16_t **leaves, int steps,
                         uint16_t *centre) {
    const int leaf_tiles = radix == 3 ? 1 : 2, tiles = leaf_tiles * radix;
    Vector rows[64 / LANES + 1];

#pragma GCC unroll 16
    for (int i = 0; i < 16 * tiles / LANES; i++) {
        const int y = i * LANES / 16;
        rows[i] = (Vector){0};
#pragma GCC unroll 4
        for (int x = 0; x < tiles; x++) {
            const uint16_t *leaf = leaves[y / leaf_tiles * radix + x / leaf_tiles];
            rows[i] |= NAME(widen)(leaf + 16 * (y % leaf_tiles * 2 + x % leaf_tiles) + i * LANES % 16) << 16 * x;
        }
    }
    rows[16 * tiles / LANES] = (Vector){0};

#pragma GCC unroll 4
    for (int done = 0; done < 16; done += 4)
        for (int step = done; step < (steps < done + 4 ? steps : done + 4); step++)
            NAME(step)(rule, kind, rows, (16 * tiles - 2 * done) / LANES);

    uint64_t result[48];
#pragma GCC unroll 24
    for (int i = 0; i < 16 * (leaf_tiles + 1) / LANES; i++) memcpy(result + i * LANES, &rows[i], sizeof(Vector));
    const int start = 16 - steps;
    for (int row = 0; row < 16 * leaf_tiles; row += LANES) {
        Vector cells;
        memcpy(&cells, result + start + row, sizeof cells);
        for (int x = 0; x < leaf_tiles; x++) {
            Words words = __builtin_convertvector(cells >> (start + 16 * x), Words);
            memcpy(centre + 16 * (row / 16 * 2 + x) + row % 16, &words, sizeof words);
        }
    }
}

INLINE void NAME(evolve_any_rule)(const KernelRule *rule, int radix, const uint16_t **leaves, int steps,
                                  uint16_t *centre) {
    if (rule->kind == RULE_LIFE) NAME(evolve)(rule, RULE_LIFE, radix, leaves, steps, centre);
    else if (rule->kind == RULE_TOTALISTIC) NAME(evolve)(rule, RULE_TOTALISTIC, radix, leaves, steps, centre);
    else NAME(evolve)(rule, RULE_DIAGRAM, radix, leaves, steps, centre);
}

static TARGET void NAME(evolve_nine)(const KernelRule *rule, const uint16_t **leaves, int steps, uint16_t *centre) {
    NAME(evolve_any_rule)(rule, 3, leaves, steps, centre);
}

static TARGET void NAME(evolve_four)(const KernelRule *rule, const uint16_t **leaves, int steps, uint16_t *centre) {
    NAME(evolve_any_rule)(rule, 2, leaves, steps, centre);
}

#undef INLINE
#undef Vector
#undef Words
#undef Row
#undef LOGIC
#undef XOR3
#undef MAJORITY
#undef CHOOSE
#undef ROWS_FROM
#undef BELOW
#undef NAME
#undef TARGET
#undef LANES
