/* Processes and threads that start, multiply and end in every way. */
#include "cases.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { WORK = 40000000 };

static char *self;

static void work(void)
{
    CHECK(burn(WORK) == WORK);
}

static void child_await(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* The children inherit hot code, and counts that they must not report again. */
static void forks(void)
{
    work();
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        work();
        if (child == 0)
            _exit(0);
        child_await(child);
    }
    CHECK(wait(NULL) == -1 && errno == ECHILD);
    flops_expect("burn", 7L * WORK);
}

static void spawns(void)
{
    char *command[] = {self, "work", NULL}, line[PATH_MAX + 16];
    work();
    pid_t child = vfork();
    if (child == 0) {
        execv(self, command);
        _exit(1);
    }
    child_await(child);
    work();
    CHECK(posix_spawn(&child, self, NULL, NULL, command, environ) == 0);
    child_await(child);
    CHECK(posix_spawn(&child, "/absent", NULL, NULL, command, environ) == ENOENT);
    work();
    snprintf(line, sizeof line, "'%s' work", self);
    CHECK(system(line) == 0);
    work();
    flops_expect("burn", 7L * WORK);
}

static void execs(void)
{
    work();
    CHECK(execl("/absent", "absent", NULL) == -1 && errno == ENOENT);
    work();
    flops_expect("burn", 3L * WORK);
    CHECK(execl(self, self, "work", NULL) == 0);
}

static void inherited(void)
{
    sigset_t mask;
    work();
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGURG));
    CHECK(signal(SIGURG, SIG_DFL) == SIG_IGN);
}

static void exec_keeps_signal_state(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGURG);
    sigprocmask(SIG_BLOCK, &mask, NULL);
    signal(SIGURG, SIG_IGN);
    CHECK(execl(self, self, "inherited", NULL) == 0);
}

static void *thread_burn(void *flops)
{
    return (void *)burn((long)flops);
}

static void threads_run(int rounds, int at_once, long flops, size_t stack_bytes)
{
    pthread_t threads[200];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < at_once; i++)
            CHECK(pthread_create(&threads[i], &attributes, thread_burn, (void *)flops) == 0);
        for (int i = 0; i < at_once; i++) {
            void *done;
            CHECK(pthread_join(threads[i], &done) == 0 && (long)done == flops);
        }
    }
    flops_expect("burn", rounds * flops * at_once);
}

static void short_threads(void)
{
    threads_run(1000, 3, 10000, 1 << 20);
}

static void many_threads(void)
{
    threads_run(1, 200, 1000000, 1 << 20);
}

static void small_stacks(void)
{
    threads_run(2, 4, WORK / 2, (size_t)PTHREAD_STACK_MIN);
}

static void fork_among_threads(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, thread_burn, (void *)(3L * WORK)) == 0);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(burn(WORK / 20) != WORK / 20);
        child_await(child);
    }
    for (int i = 0; i < 2; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    flops_expect("burn", 7L * WORK);
}

static int clone_work(void *unused)
{
    (void)unused;
    work();
    return 0;
}

/* A child that shares the memory and the thread-local storage of its parent. */
static void bare_clone(void)
{
    static _Alignas(16) char stack[65536];
    work();
    pid_t child = clone(clone_work, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    work();
    child_await(child);
}

static void main_thread_leaves(void)
{
    pthread_t thread;
    flops_expect("burn", 2L * WORK);
    CHECK(pthread_create(&thread, NULL, thread_burn, (void *)(2L * WORK)) == 0);
    pthread_exit(NULL);
}

static void *work_then_block(void *barrier)
{
    work();
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

static void exit_with_live_threads(void)
{
    static pthread_barrier_t barrier;
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 3);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&thread, NULL, work_then_block, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    flops_expect("burn", 2L * WORK);
}

/* The program gets the lowest descriptors, may close them all, and nobody writes to its files. */
static void descriptors(void)
{
    printf("first descriptor %d\n", open("/dev/null", O_RDONLY));
    work();
    for (int fd = 3; fd < 4096; fd++)
        close(fd);
    for (int expected = 3; expected < 40; expected++)
        CHECK(open("own", O_RDWR | O_CREAT, 0600) == expected);
    CHECK(chdir("/") == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, thread_burn, (void *)WORK) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    burn(5L * WORK);
    for (int file = 3; file < 40; file++)
        CHECK(lseek(file, 0, SEEK_END) == 0);
    flops_expect("burn", 7L * WORK);
}

static void no_descriptor_left(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, thread_burn, (void *)WORK) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    work();
    if (child == 0)
        _exit(0);
    child_await(child);
}

static void work_and_say(void)
{
    for (int i = 0; i < 500; i++)
        burn(WORK / 100);
    flops_expect("burn", 5L * WORK);
}

static void ends_by_exit(void)
{
    work_and_say();
    _exit(7);
}

static void ends_by_abort(void)
{
    work_and_say();
    abort();
}

static void ends_by_fault(void)
{
    work_and_say();
    char *volatile nowhere = NULL;
    *(volatile char *)nowhere = 0; // NOLINT(clang-analyzer-core.NullDereference)
}

static void ends_by_kill(void)
{
    work_and_say();
    raise(SIGKILL);
}

/* Says when it has done its first FLOPs, and goes on in one endless loop. */
static void endless(void)
{
    work_and_say();
    burn(LONG_MAX);
}

static void sleeps(void)
{
    burn_ms(200);
    usleep(600000);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const test_case cases[] = {
        {"work", work},
        {"work_and_say", work_and_say},
        {"forks", forks},
        {"spawns", spawns},
        {"execs", execs},
        {"inherited", inherited},
        {"exec_keeps_signal_state", exec_keeps_signal_state},
        {"short_threads", short_threads},
        {"many_threads", many_threads},
        {"small_stacks", small_stacks},
        {"fork_among_threads", fork_among_threads},
        {"bare_clone", bare_clone},
        {"main_thread_leaves", main_thread_leaves},
        {"exit_with_live_threads", exit_with_live_threads},
        {"descriptors", descriptors},
        {"no_descriptor_left", no_descriptor_left},
        {"ends_by_exit", ends_by_exit},
        {"ends_by_abort", ends_by_abort},
        {"ends_by_fault", ends_by_fault},
        {"ends_by_kill", ends_by_kill},
        {"endless", endless},
        {"sleeps", sleeps},
    };
    self = argv[0];
    return case_run(cases, LENGTH(cases), argv[1]);
}
