/* Keeps as many threads alive at once as its argument says, each after some work. */
#include <pthread.h>
#include <stdlib.h>

static pthread_barrier_t all_done;

static void *work(void *unused)
{
    volatile double sum = 0;
    for (int i = 0; i < 5000000; i++)
        sum += i;
    pthread_barrier_wait(&all_done);
    return unused;
}

int main(int argc, char **argv)
{
    unsigned count = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    pthread_barrier_init(&all_done, NULL, count + 1);
    for (unsigned i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) != 0)
            return 1;
    }
    pthread_barrier_wait(&all_done);
    return 0;
}
