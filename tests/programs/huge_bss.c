/* Static arrays that leave no room for a code cache just above the executable, as old Fortran
 * codes have. */
#include "cases.h"

#ifndef MEBIBYTES
#define MEBIBYTES 1900
#endif

static volatile char common_block[(long)MEBIBYTES << 20];
static volatile long steps;

int main(void)
{
    double tally = 0;
    for (steps = 0; steps < 50000000; steps++) {
        common_block[0]++;
        common_block[sizeof common_block - 1]++;
        tally = flop(tally);
    }
    CHECK(common_block[0] == common_block[sizeof common_block - 1]);
    for (int i = 0; i < 64; i++)
        CHECK((intptr_t)sbrk(4 << 20) != -1);
    flops_expect("main", (long)tally);
    return 0;
}
