/* The start files of glibc make every library call __gmon_start__ from its _init, if anything
 * defines it. So dlopen needs no wrapper, which would change where it searches. */
#include "wrap/loads.h"

#include "wrap/libc.h"

#include <errno.h>

static size_t initial_count;

bool hr_library_is_initial(const hr_library *library)
{
    return library->index < initial_count;
}

static void library_note(const hr_library *library)
{
    if (hr_mpi_library_note)
        hr_mpi_library_note(library);
    if (hr_gomp_library_note)
        hr_gomp_library_note(library);
}

static bool initial_note(const hr_library *library, const void *argument)
{
    (void)argument;
    initial_count = library->index + 1;
    library_note(library);
    return false;
}

/* See runtime/engine.h. */
HR_EXPORT __attribute__((weak)) void hr_runtime_constructor(int argc, char **argv,
                                                            char **environment);

/* It is a constructor too, as a program that was built with -pg has its own __gmon_start__. */
__attribute__((constructor)) static void process_start(int argc, char **argv, char **environment)
{
    if (initial_count || !hr_libc_is_gnu())
        return;
    if (hr_runtime_constructor)
        hr_runtime_constructor(argc, argv, environment);
    int error = errno;
    hr_library_find(initial_note, NULL, NULL);
    errno = error;
}

/* Its version is hidden, from dlsym and from musl's loader. */
__asm__(".symver hr_library_start, __gmon_start__@HEADROOM, remove");
HR_EXPORT void hr_library_start(int argc, char **argv, char **environment);

/* The arguments are those that the loader gave to _init, which leaves them in their registers. */
void hr_library_start(int argc, char **argv, char **environment)
{
    process_start(argc, argv, environment);
    hr_library library;
    if (!initial_count || !hr_library_at((uintptr_t)__builtin_return_address(0), &library) ||
        hr_library_is_initial(&library))
        return;
    int error = errno;
    library_note(&library);
    errno = error;
}
