/* The bit-parallel kernel: evolves a square of leaves for up to 16 steps, and gives the leaf at its centre.
 *
 * At radix 3 the square is 3 x 3 leaves of one tile. At radix 2 it is 2 x 2 leaves of 2 x 2 tiles.
 * Leaves, and a leaf's tiles, go row by row.
 */
#ifndef LIFESTORE_KERNEL_H
#define LIFESTORE_KERNEL_H

#include <stdint.h>

enum { RULE_LIFE, RULE_TOTALISTIC, RULE_DIAGRAM };
enum { KERNEL_PORTABLE, KERNEL_AVX2, KERNEL_AVX512 };

/* A decision diagram over nine cells has at most 141 nodes. */
#define MAX_CHOICES 144

typedef struct { uint8_t cell, clear, set; } Choice;

typedef struct {
    int kind;
    /* RULE_TOTALISTIC: all ones or zero, by the centre cell and the count of all nine. */
    uint64_t next[2][10];
    /* RULE_DIAGRAM: value i + 2 is value `set` where the cell is live, else value `clear`.
     * Values 0 and 1 are dead and live, and the last value is the next state. */
    int choice_count;
    Choice choices[MAX_CHOICES];
} KernelRule;

typedef void (*Kernel)(const KernelRule *rule, const uint16_t **leaves, int steps, uint16_t *centre);

/* NULL if this processor lacks the instructions. */
Kernel find_kernel(int instructions, int radix);

#endif
