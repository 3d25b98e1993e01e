/* What the launcher's tests run. The first argument picks the part. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile double total;

/* 1000 additions. */
__attribute__((noinline)) static void work(void)
{
    for (int i = 0; i < 1000; i++)
        total = total + 1;
}

/* Works for a tenth of a second of this thread's CPU time. */
static void *spin(void *unused)
{
    for (struct timespec used = {0}; used.tv_nsec < 100000000;) {
        for (int i = 0; i < 500; i++)
            work();
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return unused;
}

static void spin_in_a_thread_and_a_child(void)
{
    pthread_t thread;
    if (fork() == 0) {
        spin(NULL);
        _exit(0);
    }
    pthread_create(&thread, NULL, spin, NULL);
    pthread_join(thread, NULL);
    wait(NULL);
}

/* For each number that it reads, runs so many children one after another. */
static void children(void)
{
    for (char line[32]; fgets(line, sizeof line, stdin); puts("done")) {
        for (long left = strtol(line, NULL, 10); left > 0; left--) {
            if (fork() == 0) {
                work();
                _exit(0);
            }
            wait(NULL);
        }
    }
}

/* Prints each signal that it gets, up to SIGUSR2. Real-time signals queue, so none is merged. */
static void signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    puts("ready");
    for (int number = 0; number != SIGUSR2;) {
        sigwait(&all, &number);
        printf("%d\n", number);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {
        {"spin", spin_in_a_thread_and_a_child}, {"children", children}, {"signals", signals}};
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (argc > 1 && strcmp(argv[1], parts[i].name) == 0)
            parts[i].run();
    return 0;
}
