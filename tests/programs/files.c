/* File I/O whose calls and bytes are known. The argument picks a case. */
#include "cases.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/time.h>
#include <sys/wait.h>

static char block[8192];

static void put(int fd, size_t bytes, int times)
{
    for (int i = 0; i < times; i++)
        if (write(fd, block, bytes) != (ssize_t)bytes)
            exit(3);
}

static int create(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
}

/* One descriptor number stands for four files in turn. */
static void reuse(void)
{
    int fd = create("first");
    put(fd, 8, 1000);
    close(fd);
    fd = create("second");
    put(fd, 8192, 3);
    int third = create("third");
    dup2(third, fd);
    put(fd, 100, 5);
    unlink("third");
    close(third);
    close(fd);
    fd = open("first", O_RDONLY);
    while (read(fd, block, 5000) > 0) {
    }
    off_t start = 0;
    sendfile(create("copy"), fd, &start, 6000);
    put(STDOUT_FILENO, 1, 7);
}

static void *writer_run(void *fd)
{
    put(*(int *)fd, 16, 5000);
    return NULL;
}

static void shared(void)
{
    int fd = create("shared");
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, writer_run, &fd);
    put(fd, 16, 10);
    if (fork() == 0) {
        put(fd, 16, 10);
        _exit(0);
    }
    wait(NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void on_alarm(int number)
{
    (void)number;
}

static void storm_start(long period_us)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, period_us}, {0, period_us}}, NULL);
}

static void storm(void)
{
    storm_start(50);
    put(open("/dev/null", O_WRONLY), 8, 500000);
}

/* The read is restarted many times before the child writes. */
static void blocked(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        exit(3);
    if (fork() == 0) {
        usleep(300000);
        put(ends[1], 10, 1);
        _exit(0);
    }
    storm_start(20000);
    printf("%zd\n", read(ends[0], block, sizeof block));
    wait(NULL);
}

static void killed(void)
{
    put(create("log"), 8, 1001);
    raise(SIGKILL);
}

static void many(void)
{
    for (int i = 0; i < 3000; i++) {
        char path[32];
        snprintf(path, sizeof path, "part%d", i);
        int fd = create(path);
        put(fd, 10, 1);
        close(fd);
    }
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {{"reuse", reuse},     {"shared", shared}, {"storm", storm},
                                      {"blocked", blocked}, {"killed", killed}, {"many", many}};
    return case_run(cases, LENGTH(cases), argc > 1 ? argv[1] : NULL);
}
