/* Per-thread facilities of the processor and the kernel that a code cache could disturb. */
#include "storm.h"

#include <asm/prctl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#define HAS_RSEQ
#endif

static long table[512] = {0, 42};

OPAQUE static long gs_read(void)
{
    long value;
    __asm__ volatile("mov %%gs:8, %0" : "=r"(value));
    return value;
}

static void gs_use(void)
{
    for (int i = 0; i < 30000000; i++)
        CHECK(gs_read() == 42);
    for (size_t i = 0; i < LENGTH(table); i++)
        CHECK(table[i] == (i == 1 ? 42 : 0));
}

static void gs_by_system_call(void)
{
    void *base;
    burn(50000000);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, table) == 0);
    gs_use();
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == table);
}

static void gs_by_instruction(void)
{
    enum { HAS_FSGSBASE = 2 };
    if (!(getauxval(AT_HWCAP2) & HAS_FSGSBASE))
        case_skip("this system lacks wrgsbase");
    burn(50000000);
    __asm__ volatile("wrgsbase %0" ::"r"(table) : "memory");
    gs_use();
}

/* Each signal must abort the sequence: one that runs to its end has seen none. */
static void restartable_sequence(void)
{
#ifdef HAS_RSEQ
    if (__rseq_size == 0)
        case_skip("this system lacks restartable sequences");
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    for (int aborts = 0; aborts < 500;) {
        long signals_seen;
        __asm__ volatile(".pushsection .data; .balign 32;"
                         "9: .long 0, 0; .quad 1f, 2f - 1f, 3f; .popsection;"
                         "lea 9b(%%rip), %0; mov %0, %1;"
                         "1: mov %2, %0; mov $2000, %%ecx;"
                         "5: dec %%ecx; jnz 5b;"
                         "sub %2, %0;"
                         "2: jmp 4f;"
                         ".long %c3; 3: mov $1, %0; 4:"
                         : "=&r"(signals_seen), "=m"(area->rseq_cs)
                         : "m"(storm.signals), "i"(RSEQ_SIG)
                         : "rcx", "cc");
        CHECK(signals_seen >= 0);
        aborts += (int)signals_seen;
    }
#else
    case_skip("this system lacks restartable sequences");
#endif
}

int main(int argc, char **argv)
{
    (void)argc;
    static const test_case cases[] = {
        {"gs_by_system_call", gs_by_system_call},
        {"gs_by_instruction", gs_by_instruction},
        {"restartable_sequence", restartable_sequence},
    };
    return storm_case_run(cases, LENGTH(cases), argv, __builtin_return_address(0));
}
