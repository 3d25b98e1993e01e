/* A user's own preloaded library: it announces itself and replaces malloc. */
#include "cases.h"

#include <errno.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    return __libc_malloc(size);
}

__attribute__((destructor)) static void announce(void)
{
    if (strcmp(program_invocation_short_name, "lifecycle") == 0)
        puts("the user's library was loaded");
}
