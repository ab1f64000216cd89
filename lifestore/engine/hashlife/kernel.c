/* Compiles kernel_body.h once for each instruction set, and picks among them at run time. */
#include <string.h>

#include "kernel.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "lifestore needs a little-endian processor"
#endif

#define NAME(name) name##_portable
#define TARGET
#define LANES 2
#include "kernel_body.h"

#ifdef __x86_64__
#include <immintrin.h>

#define NAME(name) name##_avx2
#define TARGET __attribute__((target("avx2")))
#define LANES 4
#include "kernel_body.h"

#define NAME(name) name##_avx512
#define TARGET __attribute__((target("avx512f")))
#define LANES 8
#include "kernel_body.h"
#endif

Kernel find_kernel(int instructions, int radix) {
#ifdef __x86_64__
    if (instructions == KERNEL_AVX512 && __builtin_cpu_supports("avx512f"))
        return radix == 3 ? evolve_nine_avx512 : evolve_four_avx512;
    if (instructions == KERNEL_AVX2 && __builtin_cpu_supports("avx2"))
        return radix == 3 ? evolve_nine_avx2 : evolve_four_avx2;
#endif
    if (instructions == KERNEL_PORTABLE)
        return radix == 3 ? evolve_nine_portable : evolve_four_portable;
    return NULL;
}
