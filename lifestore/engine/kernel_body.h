/* The kernel's one source. kernel.c defines NAME, TARGET and LANES, then includes this.
 *
 * The square is cut into strips 64 cells wide, and a vector holds LANES rows of one strip. Each step
 * writes a cell where its top left neighbour was. So the light cone, the part that is still right,
 * stays in the top left corner and loses two rows and two columns a step, and the loops shrink with it.
 */
#define INLINE static inline __attribute__((always_inline)) TARGET
#define Vector NAME(Vector)
#define Words NAME(Words)
#define Row NAME(Row)
#define STRIP (144 + 5 * LANES) /* rows, and slack for reading ahead */

typedef uint64_t Vector __attribute__((vector_size(8 * LANES)));
typedef uint16_t Words __attribute__((vector_size(2 * LANES)));

#if LANES == 8
#define LOGIC(a, b, c, table) ((Vector)_mm512_ternarylogic_epi64((__m512i)(a), (__m512i)(b), (__m512i)(c), table))
#define XOR3(a, b, c) LOGIC(a, b, c, 0x96)
#define MAJORITY(a, b, c) LOGIC(a, b, c, 0xe8)
#define CHOOSE(test, set, clear) LOGIC(test, set, clear, 0xca)
#define FUNNEL(low, high, n) ((Vector)_mm512_shrdi_epi64((__m512i)(low), (__m512i)(high), n))
#define ROWS_FROM(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7
#else
#define XOR3(a, b, c) ((a) ^ (b) ^ (c))
#define MAJORITY(a, b, c) (((a) & (b)) | (((a) ^ (b)) & (c)))
#define CHOOSE(test, set, clear) ((clear) ^ ((test) & ((set) ^ (clear))))
#define FUNNEL(low, high, n) ((low) >> (n) | (high) << (64 - (n)))
#if LANES == 4
#define ROWS_FROM(n) n, n + 1, n + 2, n + 3
#else
#define ROWS_FROM(n) n, n + 1
#endif
#endif

#ifdef __clang__
#define BELOW(upper, lower, n) __builtin_shufflevector(upper, lower, ROWS_FROM(n))
#else
#define BELOW(upper, lower, n) __builtin_shuffle(upper, lower, (Vector){ROWS_FROM(n)})
#endif

/* For each cell of some rows: the two-bit count of it and the two to its right, and the middle one. */
typedef struct { Vector ones, twos, middle; } Row;

INLINE Vector NAME(load)(const uint64_t *rows) {
    Vector vector;
    memcpy(&vector, rows, sizeof vector);
    return vector;
}

INLINE void NAME(store)(uint64_t *rows, Vector vector) { memcpy(rows, &vector, sizeof vector); }

INLINE Vector NAME(widen)(const uint16_t *rows) {
#if LANES == 8
    return (Vector)_mm512_cvtepu16_epi64(_mm_loadu_si128((const __m128i *)rows));
#elif LANES == 4
    return (Vector)_mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)rows));
#else
    return (Vector){rows[0], rows[1]};
#endif
}

INLINE int NAME(any)(Vector vector) {
#if LANES == 8
    return _mm512_test_epi64_mask((__m512i)vector, (__m512i)vector) != 0;
#elif LANES == 4
    return !_mm256_testz_si256((__m256i)vector, (__m256i)vector);
#else
    return (vector[0] | vector[1]) != 0;
#endif
}

INLINE Row NAME(count_across)(const uint64_t *rows, int is_last_strip) {
    Vector left = NAME(load)(rows), middle = left >> 1, right = left >> 2;
    if (!is_last_strip) {
        Vector beyond = NAME(load)(rows + STRIP);
        middle = FUNNEL(left, beyond, 1);
        right = FUNNEL(left, beyond, 2);
    }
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

/* Any rule at all: its decision diagram, run on four vectors at a time. */
static TARGET void NAME(step_by_diagram)(const KernelRule *rule, uint64_t *strip, int top, int bottom,
                                         int is_last_strip) {
    uint64_t shifted[3][STRIP];
    Vector values[MAX_CHOICES + 2][4], zero = {0};
    for (int row = top; row < bottom + 4 * LANES; row += LANES) {
        Vector left = row <= bottom ? NAME(load)(strip + row) : zero;
        Vector beyond = row <= bottom && !is_last_strip ? NAME(load)(strip + STRIP + row) : zero;
        NAME(store)(shifted[0] + row, left);
        NAME(store)(shifted[1] + row, FUNNEL(left, beyond, 1));
        NAME(store)(shifted[2] + row, FUNNEL(left, beyond, 2));
    }
    for (int i = 0; i < 4; i++) values[0][i] = zero, values[1][i] = ~zero;
    for (int row = top; row < bottom; row += 4 * LANES) {
        Vector cells[9][4];
        for (int cell = 0; cell < 9; cell++)
            for (int i = 0; i < 4; i++) cells[cell][i] = NAME(load)(shifted[cell % 3] + row + cell / 3 + i * LANES);
        for (int n = 0; n < rule->choice_count; n++) {
            const Vector *test = cells[rule->choices[n].cell];
            const Vector *set = values[rule->choices[n].set], *clear = values[rule->choices[n].clear];
            for (int i = 0; i < 4; i++) values[n + 2][i] = CHOOSE(test[i], set[i], clear[i]);
        }
        for (int i = 0; i < 4 && row + i * LANES < bottom; i++)
            NAME(store)(strip + row + i * LANES, values[rule->choice_count + 1][i]);
    }
}

INLINE void NAME(step)(const KernelRule *rule, int kind, uint64_t *strip, int top, int bottom, int is_last_strip) {
    if (top >= bottom) return;
    if (kind == RULE_DIAGRAM) {
        NAME(step_by_diagram)(rule, strip, top, bottom, is_last_strip);
        return;
    }
    Row upper = NAME(count_across)(strip + top, is_last_strip);
#pragma GCC unroll 2
    for (int row = top; row < bottom; row += LANES) {
        Row lower = NAME(count_across)(strip + row + LANES, is_last_strip);
        NAME(store)(strip + row, NAME(next_state)(rule, kind, upper, lower));
        upper = lower;
    }
}

/* Up to eight steps of a square of this side, skipping the rows that have to stay empty. */
INLINE void NAME(stage)(const KernelRule *rule, int kind, uint64_t (*strips)[STRIP], int side, int steps) {
    int last = (side - 1) / 64, tops[3], bottoms[3];
    for (int strip = 0; strip <= last; strip++) {
        int top = side, bottom = 0;
        for (int row = 0; row < side; row += 8) {
            Vector cells = {0};
            for (int i = row; i < row + 8; i += LANES) {
                cells |= NAME(load)(strips[strip] + i) << (strip == last ? 64 * last + 64 - side : 0);
                if (strip < last) cells |= NAME(load)(strips[strip + 1] + i) << 48;
            }
            int live = NAME(any)(cells);
            bottom = live ? row + 8 : bottom;
            top = live && row < top ? row : top;
        }
        tops[strip] = top < 16 ? 0 : top - 16;
        bottoms[strip] = bottom;
    }
    for (int step = 0; step < steps; step++) {
        for (int strip = 0; strip < last; strip++) NAME(step)(rule, kind, strips[strip], tops[strip], bottoms[strip], 0);
        NAME(step)(rule, kind, strips[last], tops[last], bottoms[last], 1);
    }
}

INLINE void NAME(evolve)(const KernelRule *rule, int kind, int radix, const uint16_t **leaves, int steps,
                         uint16_t *centre) {
    const int leaf = 16 * radix, side = leaf * radix, margin = (side - leaf) / 2, columns = radix * radix;
    uint64_t strips[3][STRIP] __attribute__((aligned(64)));

#pragma GCC unroll 3
    for (int strip = 0; 4 * strip < columns; strip++) {
        for (int band = 0; band < radix; band++)
            for (int row = 0; row < leaf; row += LANES) {
                Vector cells = {0};
#pragma GCC unroll 4
                for (int column = 4 * strip; column < 4 * strip + 4; column++)
                    if (column < columns)
                        cells |= NAME(widen)(leaves[band * radix + column / radix] + column % radix * leaf + row)
                                 << 16 * (column % 4);
                NAME(store)(strips[strip] + band * leaf + row, cells);
            }
        NAME(store)(strips[strip] + side, (Vector){0});
    }

    if (radix == 2 && kind != RULE_DIAGRAM) {
        /* Too small for looking at empty rows to pay. */
        for (int step = 0; step < steps && step < 8; step++) NAME(step)(rule, kind, strips[0], 0, 64, 1);
        for (int step = 8; step < steps; step++) NAME(step)(rule, kind, strips[0], 0, 48, 1);
    } else {
#pragma GCC unroll 6
        for (int done = 0; done < margin; done += 8)
            if (done < steps) NAME(stage)(rule, kind, strips, side - 2 * done, steps - done < 8 ? steps - done : 8);
    }

    const int start = margin - steps;
    for (int row = 0; row < leaf; row += LANES) {
        Vector cells = NAME(load)(strips[0] + start + row) >> start;
        if (start + leaf > 64) cells |= NAME(load)(strips[1] + start + row) << (64 - start);
        for (int column = 0; column < radix; column++) {
            Words words = __builtin_convertvector(cells >> 16 * column, Words);
            memcpy(centre + column * leaf + row, &words, sizeof words);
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
#undef STRIP
#undef LOGIC
#undef XOR3
#undef MAJORITY
#undef CHOOSE
#undef FUNNEL
#undef ROWS_FROM
#undef BELOW
#undef NAME
#undef TARGET
#undef LANES
