/* Functions of each kind that symbol tables describe differently. The argument is the work. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef HIDDEN
#define HIDDEN hidden
#endif
#define SEPARATE __attribute__((noinline))

static inline double square(double x)
{
    return x * x;
}

static inline double energy(double x)
{
    return square(x) + 1 / (x + 2);
}

SEPARATE double exported(double x)
{
    return x + 1;
}

SEPARATE static double HIDDEN(long steps)
{
    double sum = 0;
    for (long i = 0; i < steps; i++)
        sum += energy((double)i);
    return sum;
}

SEPARATE double not_fortran_(double x)
{
    return exp(-x);
}

/* Assembly with no sizes and no unwind tables. */
void bare_first(void), bare_second(void);
__asm__(".pushsection .text\n"
        ".p2align 4\n.globl bare_first\nbare_first:\n"
        "  mov $100, %ecx\n  jmp 1f\n.p2align 4\n1: dec %ecx\n  jnz 1b\n  ret\n"
        ".p2align 4\n.type bare_second, @function\nbare_second:\n"
        "  nop\n  ret\n"
        ".popsection");

int main(int argc, char **argv)
{
    void (*volatile pointer)(void) = bare_second;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    bare_first();
    pointer();
    double sum = HIDDEN(argc > 1 ? strtol(argv[1], NULL, 10) : 1000);
    printf("%g\n", exported(sum) + not_fortran_(argc));
    return 0;
}
