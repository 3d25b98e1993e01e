/* Marked regions whose work is known. The argument picks a case. */
#include "cases.h"

#include "../../include/headroom.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { SIZE = 1000 };

static _Thread_local double x[SIZE], y[SIZE];
static volatile double sink;

/* 2 FLOPs an element. */
OPAQUE static void axpy(int length, int times)
{
    for (int pass = 0; pass < times; pass++) {
        for (int i = 0; i < length; i++)
            y[i] += 0.5 * x[i];
        __asm__ volatile("" : : "r"(x), "r"(y) : "memory");
    }
}

/* 1 FLOP for each multiple of 3, and 2 for the others. */
OPAQUE static void branchy(int count)
{
    for (int i = 0; i < count; i++) {
        if (i % 3)
            sink = sink * 0.5 + 1;
        else
            sink = sink + 1;
    }
}

static void nested(void)
{
    axpy(SIZE, 100);
    headroom_begin("solve");
    for (int step = 0; step < 200000; step++) {
        headroom_begin("tiny");
        axpy(10, 1);
        headroom_end("tiny");
        if (step % 10000 == 0) {
            char name[] = "branchy";
            headroom_begin(name);
            branchy(300000);
            headroom_end("branchy");
            axpy(SIZE, 10000);
        }
    }
    headroom_end("solve");
    headroom_begin("tiny");
    usleep(100000);
    headroom_end("tiny");
}

static void on_alarm(int number)
{
    (void)number;
}

static void storm(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    nested();
}

static void *worker_run(void *times)
{
    headroom_begin("work");
    axpy(SIZE, *(int *)times);
    headroom_end("work");
    return NULL;
}

static pthread_barrier_t turn;

static void *pausing_worker_run(void *times)
{
    headroom_begin("worker");
    for (int phase = 0; phase < 3; phase++) {
        pthread_barrier_wait(&turn);
        axpy(SIZE, *(int *)times);
        pthread_barrier_wait(&turn);
    }
    headroom_end("worker");
    return NULL;
}

static void threads(void)
{
    int times[] = {1000, 3000};
    pthread_t other;
    headroom_begin("parent");
    if (fork() == 0) {
        headroom_end("parent");
        worker_run(&times[0]);
        _exit(0);
    }
    wait(NULL);
    headroom_end("parent");
    pthread_create(&other, NULL, worker_run, &times[0]);
    worker_run(&times[1]);
    pthread_join(other, NULL);
}

/* The middle one of three phases is paused, and so is the end. */
static void paused(void)
{
    int times = 500;
    pthread_t other;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&other, NULL, pausing_worker_run, &times);
    headroom_begin("all");
    for (int phase = 0; phase < 3; phase++) {
        if (phase == 1) {
            headroom_pause();
            branchy(30000000);
            usleep(200000);
            fclose(fopen("unseen", "w"));
        }
        pthread_barrier_wait(&turn);
        axpy(SIZE, 1000);
        pthread_barrier_wait(&turn);
        headroom_resume();
    }
    headroom_end("all");
    pthread_join(other, NULL);
    headroom_pause();
    axpy(SIZE, 1000);
}

static void paused_killed(void)
{
    paused();
    raise(SIGKILL);
}

static void misused(void)
{
    headroom_end("stray");
    headroom_begin("outer");
    headroom_begin("inner");
    axpy(SIZE, 1);
    headroom_end("Inner");
    headroom_end("outer");
    headroom_begin(NULL);
    headroom_end(NULL);
    for (int i = 0; i < 2000; i++) {
        char name[32];
        snprintf(name, sizeof name, "\033[2J%d", i);
        headroom_begin(name);
        headroom_end(name);
    }
}

static void unended(void)
{
    headroom_begin("last");
    axpy(SIZE, 5);
}

static void *faults_run(void *pages)
{
    size_t bytes = *(size_t *)pages * 4096;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    headroom_begin("touch");
    for (size_t at = 0; at < bytes; at += 4096)
        memory[at] = 1;
    headroom_end("touch");
    return NULL;
}

/* Prints how many descriptors it has. */
static void events(void)
{
    size_t pages[] = {2000, 5000};
    pthread_t other;
    pthread_create(&other, NULL, faults_run, &pages[1]);
    pthread_join(other, NULL);
    faults_run(&pages[0]);
    headroom_pause();
    faults_run(&pages[1]);
    headroom_resume();
    headroom_begin("sleep");
    for (int i = 0; i < 50; i++)
        usleep(1000);
    headroom_end("sleep");
    int count = 0;
    for (DIR *folder = opendir("/proc/self/fd"); folder && readdir(folder);)
        count++;
    printf("%d\n", count);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {{"nested", nested},   {"storm", storm},
                                      {"threads", threads}, {"paused", paused},
                                      {"misused", misused}, {"paused_killed", paused_killed},
                                      {"unended", unended}, {"events", events}};
    return case_run(cases, LENGTH(cases), argc > 1 ? argv[1] : NULL);
}
