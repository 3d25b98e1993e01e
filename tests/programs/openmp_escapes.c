/* Leaves a team of one by longjmp many times, as an interpreter does on an error, and then runs a
 * region with a pending dlerror. With -DLAYER, a user's own wrapper of libgomp. */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>

#ifdef LAYER

void GOMP_parallel(void (*body)(void *), void *argument, unsigned threads, unsigned flags)
{
    puts("layer");
    ((__typeof__(GOMP_parallel) *)dlsym(RTLD_NEXT, "GOMP_parallel"))(body, argument, threads,
                                                                     flags);
}

#else

static jmp_buf landing;

__attribute__((noinline)) static void fail(void)
{
#pragma omp parallel num_threads(1)
    longjmp(landing, 1);
}

int main(int argc, char **argv)
{
    (void)argv;
    dlopen("/no/such/library", RTLD_NOW);
    for (volatile int i = 0; argc > 1 && i < 20; i++)
        if (!setjmp(landing))
            fail();
    int sum = 0;
#pragma omp parallel reduction(+ : sum)
    sum++;
    printf("sum %d, dlerror %d\n", sum, dlerror() != NULL);
    return 0;
}

#endif
