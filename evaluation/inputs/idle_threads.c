/* Runs a great deal of code once, and then keeps as many threads waiting as its argument says. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t all_started;

static void *idle(void *unused)
{
    pthread_barrier_wait(&all_started);
    pause();
    return unused;
}

int main(int argc, char **argv)
{
#ifdef __x86_64__
    __asm__ volatile(".rept 100000\n test %%rsp, %%rsp\n jz 1f\n 1:\n .endr" ::: "cc");
#endif
    unsigned count = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    pthread_barrier_init(&all_started, NULL, count + 1);
    for (unsigned i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, idle, NULL) != 0)
            return 1;
    }
    pthread_barrier_wait(&all_started);
    return 0;
}
