/* Programs that would notice the disk, memory, descriptors or time that the runtime takes. */
#include "generated.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { THREADS = 200, LITTLE_WORK = 1000 };

static pthread_barrier_t started, dismissed;
static atomic_bool stop;

/* Each of these takes a counter. */
OPAQUE static void many_blocks_run(void)
{
    __asm__ volatile(".rept 60000\n test %%esp, %%esp\n jz 1f\n 1:\n .endr" ::: "cc");
}

static void *idler_run(void *unused)
{
    burn(LITTLE_WORK);
    pthread_barrier_wait(&started);
    pthread_barrier_wait(&dismissed);
    return unused;
}

static void idlers_start(unsigned count)
{
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 65536) == 0);
    CHECK(pthread_barrier_init(&started, NULL, count + 1) == 0);
    CHECK(pthread_barrier_init(&dismissed, NULL, count + 1) == 0);
    for (pthread_t idler; count--;)
        CHECK(pthread_create(&idler, &small, idler_run, NULL) == 0);
    pthread_barrier_wait(&started);
}

static long live_bytes(void)
{
    char pattern[4200];
    glob_t found;
    struct stat file;
    snprintf(pattern, sizeof pattern, "%s/%d-*.live", getenv("HEADROOM_LIVE"), getpid());
    CHECK(glob(pattern, 0, NULL, &found) == 0 && stat(found.gl_pathv[0], &file) == 0);
    globfree(&found);
    return file.st_size;
}

static long peak_bytes(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss * 1024;
}

/* Only under Headroom. The threads are still alive at the exit. */
static void idle_threads(void)
{
    many_blocks_run();
    long disk_bytes = live_bytes(), memory_bytes = peak_bytes();
    idlers_start(THREADS);
    printf("%ld %ld\n", (live_bytes() - disk_bytes) / THREADS,
           (peak_bytes() - memory_bytes) / THREADS);
    flops_expect("burn", (long)THREADS * LITTLE_WORK);
}

static void some_threads(void)
{
    idlers_start(32);
    flops_expect("burn", 32L * LITTLE_WORK);
}

static void many_threads(void)
{
    idlers_start(1000);
}

static void *brief_run(void *unused)
{
    burn(LITTLE_WORK);
    return unused;
}

static void killed_after_brief_threads(void)
{
    for (int i = 0; i < 10; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, brief_run, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    }
    flops_expect("burn", 10L * LITTLE_WORK);
    raise(SIGKILL);
}

/* The limit comes after the threads, whose reserves then lie within it. */
static void nearly_all_the_address_space(void)
{
    const size_t limit_bytes = (size_t)1 << 30;
    idlers_start(32);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit_bytes, limit_bytes}) == 0);
    CHECK(mmap(NULL, limit_bytes / 8 * 7, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED);
}

static void *worker_run(void *generated)
{
    for (int i = 0; i < 40 && !stop; i++) {
        burn(1000000);
        ((generated_function *)generated)();
    }
#pragma omp parallel num_threads(1)
    burn(1);
    return NULL;
}

static void *spawner_run(void *unused)
{
    void *generated = (void *)generated_make();
    for (pthread_t worker; !stop; pthread_join(worker, NULL))
        CHECK(pthread_create(&worker, NULL, worker_run, generated) == 0);
    return unused;
}

/* No other thread opens anything, so the lowest free descriptor is always the one just closed. */
static void lowest_descriptor(void)
{
    pthread_t spawner;
    CHECK(pthread_create(&spawner, NULL, spawner_run, NULL) == 0);
    for (long end_ms = clock_ms(CLOCK_MONOTONIC) + 700; clock_ms(CLOCK_MONOTONIC) < end_ms;)
        CHECK(close(0) == 0 && open("/dev/null", O_RDONLY) == 0);
    stop = true;
    CHECK(pthread_join(spawner, NULL) == 0);
}

/* Says which of the libraries tls0.so, tls1.so and so on can be loaded, each by itself. */
static void static_tls(void)
{
    for (int i = 0;; i++) {
        char path[32];
        snprintf(path, sizeof path, "./tls%d.so", i);
        if (access(path, F_OK) != 0)
            return;
        void *library = dlopen(path, RTLD_NOW);
        putchar(library && dlclose(library) == 0 ? 'y' : 'n');
    }
}

/* Each round drops the program's translations, so they are made again: about 9 MB of them. */
static void translation_repeat(int rounds)
{
    void *page = (void *)((uintptr_t)many_blocks_run & ~(uintptr_t)4095);
    for (int round = 0; round < rounds; round++) {
        many_blocks_run();
        CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    }
}

static void *burner_run(void *flops)
{
    while (!stop)
        *(long *)flops += burn(10000);
    return NULL;
}

/* Beside a thread that computes, and some that sleep throughout. */
static void much_translation(void)
{
    long flops = 2L * LITTLE_WORK;
    pthread_t burner;
    idlers_start(2);
    CHECK(pthread_create(&burner, NULL, burner_run, &flops) == 0);
    translation_repeat(22);
    stop = true;
    CHECK(pthread_join(burner, NULL) == 0);
    pthread_barrier_wait(&dismissed);
    flops_expect("burn", flops);
}

static void endless_translation(void)
{
    translation_repeat(100);
    burn_ms(200);
}

static void switch_often(generated_function *generated)
{
    for (int i = 0; i < 1000; i++) {
        generated();
        munmap(NULL, 0);
    }
}

/* Each round leaves the cache and comes back, which takes many times as long as the round. */
static void endless_switching(void)
{
    generated_function *generated = generated_make();
    long first_rounds = 0;
    for (long end_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID) + 1000;
         clock_ms(CLOCK_THREAD_CPUTIME_ID) < end_ms; first_rounds++)
        switch_often(generated);
    /* 20 s at that pace, and much less once the runtime has given up. */
    for (long round = 0; round < 20 * first_rounds; round++)
        switch_often(generated);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        {"idle_threads", idle_threads},
        {"some_threads", some_threads},
        {"many_threads", many_threads},
        {"killed_after_brief_threads", killed_after_brief_threads},
        {"nearly_all_the_address_space", nearly_all_the_address_space},
        {"lowest_descriptor", lowest_descriptor},
        {"static_tls", static_tls},
        {"much_translation", much_translation},
        {"endless_translation", endless_translation},
        {"endless_switching", endless_switching},
    };
    return case_run(cases, LENGTH(cases), argc > 1 ? argv[1] : NULL);
}
