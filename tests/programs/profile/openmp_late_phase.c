/* A set-up of many empty regions, and then 20 that take 20 ms each. */
#include <time.h>

int main(void)
{
    for (int i = 0; i < 100000; i++) {
#pragma omp parallel num_threads(1)
        __asm__ volatile("");
    }
    for (int i = 0; i < 20; i++) {
#pragma omp parallel num_threads(2)
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    return 0;
}
