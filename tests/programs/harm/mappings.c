/* Code that changes under threads in the cache and out of it. */
#include "generated.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

static generated_function *generated;
static int (*_Atomic add)(int);
static atomic_int addend, round_wanted, round_done;

static void *plugin_load(int round)
{
    addend = 1 + round % 2;
    void *plugin = dlopen(addend == 1 ? "plugin1.so" : "plugin2.so", RTLD_NOW);
    CHECK(plugin);
    add = (int (*)(int))dlsym(plugin, "plugin_add");
    return plugin;
}

static void unloaded_natively(void)
{
    for (int round = 0; round < 10; round++) {
        void *plugin = plugin_load(round);
        burn_ms(10);
        CHECK(add(10) == 10 + addend);
        *(generated_function **)dlsym(plugin, "plugin_farewell") = generated;
        CHECK(dlclose(plugin) == 0);
    }
}

/* One hot loop both calls and waits, so that the thread never leaves its fragment. */
static void *caller_run(void *unused)
{
    for (int round = 0, calls = 0; round >= 0;) {
        if (round_wanted == round_done) {
            round = round_wanted;
            continue;
        }
        if (round_wanted < 0)
            break;
        CHECK(add(10) == 10 + addend);
        if (++calls % 4000000 == 0)
            round_done = round_wanted;
    }
    return unused;
}

static void rounds_run(void (*change)(int round))
{
    pthread_t caller;
    CHECK(pthread_create(&caller, NULL, caller_run, NULL) == 0);
    for (int round = 1; round <= 16; round++) {
        if (round == 1 || round > 8) /* the code is hot by then */
            change(round);
        round_wanted = round;
        while (round_done != round)
            usleep(200);
    }
    round_wanted = -1;
    CHECK(pthread_join(caller, NULL) == 0);
}

static void plugin_swap(int round)
{
    static void *plugin;
    CHECK(!plugin || dlclose(plugin) == 0);
    plugin = plugin_load(round);
}

static void inlined_and_unloaded(void)
{
    rounds_run(plugin_swap);
}

int patched_add(int number);
extern uint8_t patched_addend;
__asm__(".text\n"
        ".balign 4096\n"
        "patched_add: .cfi_startproc\n"
        "    test %edi, %edi\n"
        "    lea 1(%rdi), %eax\n"
        "patched_addend = . - 1\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".balign 4096\n");

static bool by_number;

static void page_protect(int protection)
{
    generated();
    void *page = (void *)patched_add;
    CHECK((by_number ? syscall(SYS_mprotect, page, 4096, protection)
                     : mprotect(page, 4096, protection)) == 0);
}

static void text_patch(int round)
{
    page_protect(PROT_READ | PROT_WRITE | PROT_EXEC);
    addend = *(volatile uint8_t *)&patched_addend = (uint8_t)round;
    page_protect(PROT_READ | PROT_EXEC);
    add = patched_add;
}

static void patched_natively(void)
{
    rounds_run(text_patch);
}

static void patched_natively_by_number(void)
{
    by_number = true;
    rounds_run(text_patch);
}

/* The child knows no code yet, and the range starts before the plug-in's. */
static void patched_in_a_child(void)
{
    plugin_load(0);
    Dl_info plugin;
    CHECK(dladdr((void *)add, &plugin));
    size_t bytes = (size_t)((char *)add - (char *)plugin.dli_fbase) + 16;
    int status;
    if (fork()) {
        CHECK(wait(&status) > 0 && status == 0);
        return;
    }
    CHECK(mprotect(plugin.dli_fbase, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    CHECK(add(10) == 11);
    memcpy((void *)add, "\x89\xf8\xc3", 3); /* mov %edi, %eax; ret */
    CHECK(add(10) == 10);
}

static void patch_discarded(void)
{
    text_patch(5);
    CHECK(add(10) == 15);
    CHECK(madvise((void *)patched_add, 4096, MADV_DONTNEED) == 0 && add(10) == 11);
}

static void *patcher_run(void *unused)
{
    text_patch(7);
    return unused;
}

/* The C library's own pthread_create is no wrapper, so a native thread starts this one unseen. */
static void patched_by_a_stranger(void)
{
    __typeof__(pthread_create) *start = dlsym(dlopen("libc.so.6", RTLD_NOW), "pthread_create");
    pthread_t patcher;
    text_patch(1);
    CHECK(start && add(10) == 11);
    generated();
    CHECK(start(&patcher, NULL, patcher_run, NULL) == 0 && pthread_join(patcher, NULL) == 0);
    CHECK(sigprocmask(SIG_BLOCK, NULL, NULL) == 0); /* which leads back into the cache */
    CHECK(add(10) == 17);
}

/* The caller inherits a mask of every signal, and then the sampler changes its signal. */
static void plugin_swap_after_sigurg(int round)
{
    if (round > 1)
        CHECK(signal(SIGURG, exit) != SIG_ERR);
    plugin_swap(round);
}

static void unloaded_with_all_blocked(void)
{
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, NULL, 8) == 0);
    rounds_run(plugin_swap_after_sigurg);
}

static void handler_leave(int number)
{
    (void)number;
    generated();
}

/* Signals come between the call of dlclose and its munmap. */
static void handlers_that_end_natively(void)
{
    CHECK(signal(SIGALRM, handler_leave) != SIG_ERR);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
    for (int round = 0; round < 1500; round++) {
        plugin_swap(round);
        CHECK(add(10) == 10 + addend);
        text_patch(round % 100);
        CHECK(add(10) == 10 + addend);
    }
}

static atomic_bool stop;

static void *generated_run(void *unused)
{
    for (sigset_t mask; !stop; generated())
        CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    return unused;
}

static void *poller_run(void *unused)
{
    while (!stop) {
        burn(1000);
        CHECK(poll(NULL, 0, 0) == 0 && nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
    }
    return unused;
}

/* Neither of the others may crash, or have a system call interrupted. */
static void unloaded_beside_others(void)
{
    pthread_t others[2];
    CHECK(pthread_create(&others[0], NULL, generated_run, NULL) == 0);
    CHECK(pthread_create(&others[1], NULL, poller_run, NULL) == 0);
    for (int round = 0; round < 2000; round++) {
        plugin_swap(round);
        CHECK(add(10) == 10 + addend);
    }
    stop = true;
    CHECK(pthread_join(others[0], NULL) == 0 && pthread_join(others[1], NULL) == 0);
}

static void *burner_run(void *flops)
{
    while (!stop)
        *(long *)flops += burn(100000);
    return NULL;
}

/* The other thread is taken out of its loop again and again, and no FLOP is lost or doubled. */
static void counted_through_drops(void)
{
    long flops = 0;
    pthread_t burner;
    CHECK(pthread_create(&burner, NULL, burner_run, &flops) == 0);
    for (int round = 0; round < 100; round++) {
        CHECK(mprotect((void *)patched_add, 4096, PROT_READ | PROT_EXEC) == 0);
        usleep(round % 20 ? 200 : 20000);
    }
    stop = true;
    CHECK(pthread_join(burner, NULL) == 0);
    fprintf(stderr, "flops burn %ld\n", flops);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        {"unloaded_natively", unloaded_natively},
        {"inlined_and_unloaded", inlined_and_unloaded},
        {"patched_natively", patched_natively},
        {"patched_natively_by_number", patched_natively_by_number},
        {"patched_in_a_child", patched_in_a_child},
        {"patch_discarded", patch_discarded},
        {"patched_by_a_stranger", patched_by_a_stranger},
        {"unloaded_with_all_blocked", unloaded_with_all_blocked},
        {"handlers_that_end_natively", handlers_that_end_natively},
        {"unloaded_beside_others", unloaded_beside_others},
        {"counted_through_drops", counted_through_drops},
    };
    generated = generated_make();
    return case_run(cases, LENGTH(cases), argc > 1 ? argv[1] : NULL);
}
