/* Programs whose call paths and call counts are known. The first argument names one. */
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define WHOLE __attribute__((noipa))

static volatile double sink;
static volatile int one = 1;

static double cpu_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin_inline(double time_s)
{
    for (double end_s = cpu_s() + time_s; cpu_s() < end_s;)
        for (int i = 0; i < 50000; i++)
            sink = sink * 0.5 + 1;
}

WHOLE static void spin(double time_s)
{
    spin_inline(time_s);
}

WHOLE static void light(void)
{
    spin(0.1);
    sink++;
}

/* Its frame is realigned and of a size that varies, so its table has expressions. */
WHOLE static void heavy(void)
{
    _Alignas(128) volatile char aligned[128] = {0};
    volatile char varying[one * 10000];
    varying[0] = aligned[0];
    spin(0.3);
    sink += varying[0];
}

WHOLE static void leaves_by_jump(void)
{
    spin(0.1);
}

static void shares(void)
{
    light();
    heavy();
    leaves_by_jump();
    sink++;
}

#define LEAF(name, value)                                                                          \
    WHOLE static void name(void)                                                                   \
    {                                                                                              \
        sink += (value);                                                                           \
    }
LEAF(sole, 1)
LEAF(first, 2)
LEAF(middle, 3)
LEAF(last, 4)

WHOLE static void calls_directly(int count)
{
    for (int i = 0; i < count; i++) {
        sole();
        sink += cbrt(sink);
    }
}

WHOLE static void calls_one_pointer(void (*callee)(void), int count)
{
    for (int i = 0; i < count; i++)
        callee();
    sink++;
}

/* The three lie evenly spaced and `middle` comes last, so the targets sum as if it were alone. */
WHOLE static void calls_three_pointers(int count)
{
    static void (*volatile const callees[])(void) = {first, last, middle};
    for (int i = 0; i < count; i++)
        callees[i % 3]();
}

WHOLE static int fibonacci(int n)
{
    return n < 2 ? n : (fibonacci(n - 1) + fibonacci(n - 2)) * one;
}

static void counts(void)
{
    calls_three_pointers(3 * 5);
    calls_directly(2000000);
    calls_one_pointer(sole, 30000000);
    sink += fibonacci(30);
}

static void ping(int depth);

WHOLE static void pong(int depth)
{
    ping(depth - 1);
    sink++;
}

WHOLE static void ping(int depth)
{
    if (depth)
        pong(depth);
    else
        spin(0.15);
    sink++;
}

WHOLE static void first_way_down(void)
{
    ping(50000);
    sink++;
}

WHOLE static void second_way_down(void)
{
    ping(50000);
    sink++;
}

static void recursion(void)
{
    first_way_down();
    second_way_down();
    sink++;
}

WHOLE static void handler(int number)
{
    spin(0.15);
    sink += number;
}

WHOLE static void signalled(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    sink++;
}

WHOLE static void forked(void)
{
    spin(0.03);
    if (fork() == 0) {
        light();
        _exit(0);
    }
    wait(NULL);
}

WHOLE static void on_coroutine(void)
{
    spin(0.1);
    sink++;
}

static void coroutine(void)
{
    static char stack[1 << 16];
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){stack, 0, sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, on_coroutine, 0);
    swapcontext(&outer, &inner);
}

/* Generated code with a frame pointer, which calls its argument. */
WHOLE static void generated(void)
{
#ifdef __x86_64__
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#else
    static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    ((void (*)(void (*)(void)))page)(light);
    sink++;
}

/* Each counts its second argument down, with the first in rbp. One has a table that says that rbp
 * is its frame; the other has none. */
void with_wrong_table(uintptr_t, long), with_no_table(uintptr_t, long);
#ifdef __x86_64__
#define COUNT_DOWN(name, before, after)                                                            \
    ".type " name ", @function\n" name ":\n" before "push %rbp; mov %rdi, %rbp\n"                  \
    "1: dec %rsi; jnz 1b; pop %rbp; ret\n" after ".size " name ", . - " name "\n"
__asm__(".text\n" COUNT_DOWN("with_wrong_table", ".cfi_startproc; .cfi_def_cfa rbp, 16\n",
                             ".cfi_endproc\n") COUNT_DOWN("with_no_table", "", ""));
#else
#define COUNT_DOWN(name, before, after)                                                            \
    ".type " name ", @function\n" name ":\n" before                                                \
    "stp x29, x30, [sp, -16]!; mov x29, x0; mov x30, 0\n"                                          \
    "1: subs x1, x1, 1; b.ne 1b; ldp x29, x30, [sp], 16; ret\n" after ".size " name ", . - " name  \
    "\n"
__asm__(".text\n" COUNT_DOWN("with_wrong_table",
                             ".cfi_startproc; .cfi_def_cfa x29, 16; .cfi_offset x30, -8\n",
                             ".cfi_endproc\n") COUNT_DOWN("with_no_table", "", ""));
#endif

static void misleading(void)
{
    uintptr_t guarded = (uintptr_t)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t cycle[2] = {(uintptr_t)cycle, (uintptr_t)with_wrong_table + 8};
    uintptr_t to_data[2] = {0, guarded + 8};
    const uintptr_t frames[] = {0,       1,           UINTPTR_MAX - 15, UINT64_C(1) << 47,
                                guarded, guarded - 8, (uintptr_t)cycle, (uintptr_t)to_data};
    for (size_t i = 0; i < sizeof frames / sizeof *frames; i++) {
        for (double end_s = cpu_s() + 0.03; cpu_s() < end_s;) {
            with_wrong_table(frames[i], 500000);
            with_no_table(frames[i], 500000);
        }
    }
}

/* The block is above the C library's greatest threshold, so it is mapped each time. */
enum { CHURN_BYTES = 40 << 20, CHURNS = 12 };

WHOLE static void touches(volatile char *block)
{
    for (size_t i = 0; i < CHURN_BYTES; i += 4096)
        block[i] = 1; /* the touch */
}

WHOLE static void churn(void)
{
    for (int i = 0; i < CHURNS; i++) {
        char *block = malloc(CHURN_BYTES);
        madvise(block - (uintptr_t)block % 4096, CHURN_BYTES, MADV_NOHUGEPAGE);
        touches(block);
        free(block); /* the release */
    }
}

WHOLE static void set_up(void)
{
    spin_inline(0.15);
}

static void phases(void)
{
    set_up();
    spin(0.45);
}

WHOLE static void parallel_region(void)
{
#pragma omp parallel num_threads(2)
    spin(0.15);
    sink++;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"shares", shares},
        {"counts", counts},
        {"recursion", recursion},
        {"signalled", signalled},
        {"forked", forked},
        {"coroutine", coroutine},
        {"generated", generated},
        {"misleading", misleading},
        {"churn", churn},
        {"phases", phases},
        {"parallel", parallel_region},
    };
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    puts("done");
    return 0;
}
