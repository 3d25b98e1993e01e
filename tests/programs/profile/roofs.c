/* Loops whose share of a roof is easy to get wrong. The argument names one. */
#include <immintrin.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { COUNT = 1000, PASSES = 1000 };

static double a[COUNT], b[COUNT];

/* The divides run while `pow` does, and the samples land there. */
__attribute__((noipa)) static void beside_a_call(void)
{
    for (int pass = 0; pass < PASSES; pass++)
        for (int i = 0; i < COUNT; i++)
            b[i] = pow(a[i], 1.4) + 3 / a[i] + 5 / a[i] + 7 / a[i] + 11 / a[i];
}

/* One register holds a mask of one lane and then one of five, for four FMAs each: 3/8 in all. */
__attribute__((noipa, target("avx512f"))) static void masked(void)
{
    __m512d x = _mm512_set1_pd(0.5), half = x;
    for (int i = 0; i < PASSES * COUNT; i++)
        __asm__ volatile("kmovw %2, %%k1; .rept 4; vfmadd213pd %1, %1, %0%{%%k1%}; .endr;"
                         "kmovw %3, %%k1; .rept 4; vfmadd213pd %1, %1, %0%{%%k1%}; .endr"
                         : "+v"(x)
                         : "v"(half), "r"(0x01), "r"(0x1f)
                         : "k1");
}

int main(int argc, char **argv)
{
    for (int i = 0; i < COUNT; i++)
        a[i] = i + 1.5;
    void (*loop)(void) = argc > 1 && strcmp(argv[1], "masked") == 0 ? masked : beside_a_call;
    while (clock() < CLOCKS_PER_SEC / 2)
        loop();
    return b[0] < 0;
}
