/* Does a little arithmetic in each of many threads, processes, files, regions or libraries.
 *
 * Usage: crowd KIND COUNT */
#include "headroom.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long count;
static pthread_barrier_t all_done;

void work(long steps)
{
    volatile double sum = 0;
    for (long i = 0; i < steps; i++)
        sum += 1;
}

static void *thread_work(void *unused)
{
    work(100000);
    pthread_barrier_wait(&all_done);
    return unused;
}

static bool thread_add(const char *name)
{
    (void)name;
    pthread_t thread;
    return pthread_create(&thread, NULL, thread_work, NULL) == 0;
}

static bool process_add(const char *name)
{
    (void)name;
    pid_t child = fork();
    if (child == 0) {
        work(100000);
        _exit(0);
    }
    return child > 0 && waitpid(child, NULL, 0) == child;
}

static bool file_add(const char *name)
{
    FILE *out = fopen(name, "w");
    work(1000);
    return out && fputs(name, out) >= 0 && fclose(out) == 0;
}

static bool region_add(const char *name)
{
    headroom_begin(name);
    work(100000);
    headroom_end(name);
    return true;
}

/* Each is this file, built as a library. */
static bool library_add(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    void (*its_work)(long) = NULL;
    if (library)
        *(void **)&its_work = dlsym(library, "work");
    if (its_work)
        its_work(100000);
    return its_work;
}

static bool fork_add(const char *name)
{
    (void)name;
#pragma omp parallel num_threads(2)
    work(20);
    return true;
}

static const struct kind {
    const char *name;
    bool (*add)(const char *name);
} kinds[] = {{"threads", thread_add}, {"processes", process_add}, {"files", file_add},
             {"regions", region_add}, {"libraries", library_add}, {"forks", fork_add}};

int main(int argc, char **argv)
{
    for (size_t k = 0; argc == 3 && k < sizeof kinds / sizeof *kinds; k++) {
        if (strcmp(argv[1], kinds[k].name) != 0)
            continue;
        count = strtol(argv[2], NULL, 10);
        pthread_barrier_init(&all_done, NULL, (unsigned)count + 1);
        for (long i = 0; i < count; i++) {
            char name[32];
            snprintf(name, sizeof name, "./item%ld", i);
            if (!kinds[k].add(name))
                return 1;
        }
        if (kinds[k].add == thread_add)
            pthread_barrier_wait(&all_done);
        return 0;
    }
    return 2;
}
