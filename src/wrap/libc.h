/* All that the preloaded wrappers use of the C library. They are not linked with one, and these
 * references are weak, so they load into a program with any C library or none.
 *
 * A reference with no version gets a function's oldest, so each here must be in libc.so.6 itself
 * since glibc 2.17, with today's meaning. None may be an indirect function: see strings.c. */
#ifndef HR_WRAP_LIBC_H
#define HR_WRAP_LIBC_H

#include <stdbool.h>

__asm__(".weak __errno_location, __register_atfork, abort, clock_gettime, dl_iterate_phdr, getenv\n"
        ".weak getpagesize, getpid, madvise, mmap, mprotect, pthread_mutex_lock\n"
        ".weak pthread_mutex_unlock, pthread_setcancelstate, realpath, snprintf, syscall");

__attribute__((weak)) const char *gnu_get_libc_version(void);

/* Under any other, the wrappers stay out of the program's calls. */
static inline bool hr_libc_is_gnu(void)
{
    return gnu_get_libc_version != 0;
}

#endif
