/* Registers, flags, the red zone and vector state survive counting, and handlers see them. */
#include "storm.h"

#include <fenv.h>
#include <sys/syscall.h>

enum { REGISTERS = 15, RED_ZONE_WORDS = 15, ARITHMETIC_FLAGS = 0x8d5, DIRECTION_FLAG = 0x400 };

void registers_hold(long trips, uint64_t *words);
uint64_t flags_hold(uint64_t a, uint64_t b, const char *target);
void wide_add(uint64_t *sum, const uint64_t *addend, long words);
long syscall_traces(long number);
uint64_t state_hold(long trips, void *area);
long spin(void);
extern const char registers_live[], registers_dead[], flags_live[], flags_dead[], either[], leaf[],
    leaves_end[], spin_loop[], spin_exit[];

static uint64_t patterns[REGISTERS + RED_ZONE_WORDS];

static bool within(const ucontext_t *context, const char *start, const char *end)
{
    uintptr_t pc = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    return pc >= (uintptr_t)start && pc < (uintptr_t)end;
}

static void registers_inspect(ucontext_t *context)
{
    if (within(context, registers_live, registers_dead) || within(context, either, leaves_end))
        CHECK(memcmp(context->uc_mcontext.gregs, patterns, REGISTERS * sizeof *patterns) == 0);
}

static void registers(void)
{
    uint64_t random = 1, words[LENGTH(patterns)];
    for (size_t i = 0; i < LENGTH(patterns); i++)
        patterns[i] = words[i] = random_next(&random);
    storm_inspect = registers_inspect;
    for (int round = 0; round < 100; round++) {
        registers_hold(100000, words);
        CHECK(memcmp(words, patterns, sizeof words) == 0);
    }
}

static void flags_inspect(ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    if (within(context, flags_live, flags_dead) || within(context, either, leaves_end))
        CHECK(((saved[REG_EFL] ^ saved[REG_R8]) & ARITHMETIC_FLAGS) == 0);
}

static void flags(void)
{
    uint64_t random = 1;
    storm_inspect = flags_inspect;
    for (int i = 0; i < 1500000; i++) {
        uint64_t a = random_next(&random), b = i % 5 ? random_next(&random) : a;
        CHECK((flags_hold(a, b, i % 7 ? leaf : either + 16) & ARITHMETIC_FLAGS) == 0);
    }
}

static void carry(void)
{
    enum { WORDS = 67, ROUNDS = 2500000 };
    uint64_t sum[WORDS] = {0}, minus_one[WORDS];
    memset(minus_one, 0xff, sizeof minus_one);
    for (int i = 0; i < ROUNDS; i++)
        wide_add(sum, minus_one, WORDS);
    CHECK(sum[0] == (uint64_t)-ROUNDS);
    CHECK(memcmp(sum + 1, minus_one, sizeof sum - sizeof *sum) == 0);
}

static void system_calls(void)
{
    const long harmless[] = {SYS_getppid, SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_sigaltstack,
                             SYS_munmap};
    for (size_t i = 0; i < 200000; i++)
        CHECK(syscall_traces(harmless[i % LENGTH(harmless)]) == 0);
}

static void vectors(void)
{
    enum { X87_AT = 32, XMM_AT = 160, XMM_END = 416, HEADER_AT = 512, EXTENDED_AT = 576 };
    static _Alignas(64) uint8_t area[4096], before[4096];
    uint64_t random = 1, enabled = 0;
    __asm__ volatile("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    enabled &= 0xe7;
    __asm__ volatile("xsave %0" : "+m"(area) : "a"(enabled), "d"(0));
    for (size_t i = X87_AT; i < sizeof area; i++) {
        if ((i >= XMM_AT ? i < XMM_END : i % 16 < 10) || i >= EXTENDED_AT)
            area[i] = (uint8_t)random_next(&random);
    }
    area[4] = 0xff; /* all eight x87 registers are in use */
    memcpy(area + HEADER_AT, &enabled, sizeof enabled);
    memcpy(before, area, sizeof area);
    for (int round = 0; round < 100; round++) {
        CHECK(state_hold(100000, area) & DIRECTION_FLAG);
        CHECK(memcmp(area + X87_AT, before + X87_AT, XMM_END - X87_AT) == 0);
        CHECK(memcmp(area + EXTENDED_AT, before + EXTENDED_AT, sizeof area - EXTENDED_AT) == 0);
    }
}

OPAQUE static double third(double one)
{
    return one / 3;
}

static void errno_and_rounding(void)
{
    enum { TRIPS = 40000000 };
    double nearest = third(1);
    fesetround(FE_UPWARD);
    errno = EDOM;
    for (int i = 0; i < TRIPS; i++)
        CHECK(third(1) > nearest && *(volatile int *)&errno == EDOM);
    CHECK(fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == FE_INEXACT);
    flops_expect("third", TRIPS + 1);
}

static void spin_steer(ucontext_t *context)
{
    greg_t *saved = context->uc_mcontext.gregs;
    if (!within(context, spin_loop, spin_exit))
        return;
    if (storm.signals % 2)
        saved[REG_RIP] = (greg_t)spin_exit;
    else
        saved[REG_RCX] = 5;
}

/* How many FLOPs it does differs from run to run, so that goes to a file. */
static void changed_context(void)
{
    long flops = 0;
    storm_inspect = spin_steer;
    while (flops < 100000000)
        flops += spin();
    CHECK(freopen("expected", "w", stdout));
    flops_expect("spin", flops);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const test_case cases[] = {
        {"registers", registers},
        {"flags", flags},
        {"carry", carry},
        {"system_calls", system_calls},
        {"vectors", vectors},
        {"errno_and_rounding", errno_and_rounding},
        {"changed_context", changed_context},
    };
    return storm_case_run(cases, LENGTH(cases), argv, __builtin_return_address(0));
}
