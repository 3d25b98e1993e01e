/* Succeeds if this system allows perf events. */
#include "perf_probe.h"

int main(void)
{
    return perf_is_allowed() ? 0 : 1;
}
