/* crowds KIND COUNT: makes many of one thing, and then kills its launcher, so that the recording is
 * left for `headroom report` to finish. With -DLIBRARY, the library that it loads as ./step.so. */
#ifdef LIBRARY
double step(double x)
{
    return x * 0.5 + 1;
}
#else
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void library_call(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    ((double (*)(double))dlsym(library, "step"))(1);
    dlclose(library);
}

static void *work(void *unused)
{
    for (volatile double x = 0; x < 1000;)
        x = x + 1;
    return unused;
}

static sem_t worked;

/* It stays, since a new thread takes over the record of one that has ended. */
static void *work_and_stay(void *unused)
{
    work(NULL);
    sem_post(&worked);
    for (;;)
        pause();
    return unused;
}

static void one_make(const char *kind, int number)
{
    if (strcmp(kind, "loads") == 0) {
        library_call("./step.so");
    } else if (strcmp(kind, "modules") == 0) {
        char path[32];
        snprintf(path, sizeof path, "./%d.so", number);
        if (link("step.so", path) == 0)
            library_call(path);
    } else if (strcmp(kind, "threads") == 0) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work_and_stay, NULL) == 0)
            sem_wait(&worked);
    } else if (fork() == 0) {
        work(NULL);
        _exit(0);
    } else {
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    sem_init(&worked, 0, 0);
    kill(getppid(), SIGSTOP); /* it would store the processes that end */
    for (int i = 0; argc == 3 && i < atoi(argv[2]); i++)
        one_make(argv[1], i);
    return kill(getppid(), SIGKILL);
}
#endif
