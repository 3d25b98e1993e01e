#include "runtime/descriptors.h"

#include "wire/file_request.h"

#include <linux/sched.h>
#include <sys/stat.h>

enum { CLOSE_RANGE_CALL = 436, CLOSE_RANGE_UNSHARES = 2 };

typedef struct {
    void (*job)(void *);
    void *argument;
} errand;

/* Linux 5.9 can give a thread an empty table. Before that it gets a copy, which takes longer. */
static bool needs_copy;

static bool is_only_thread(void)
{
    const unsigned links_of_one_thread = 3;
    struct stat threads = {0};
    hr_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &threads, 0);
    return threads.st_nlink == links_of_one_thread;
}

static void errand_run(void *argument)
{
    const errand *e = argument;
    if (needs_copy || hr_syscall(CLOSE_RANGE_CALL, 0, UINT32_MAX, CLOSE_RANGE_UNSHARES) == 0)
        e->job(e->argument);
    else
        needs_copy = true;
}

void hr_with_descriptors(void (*job)(void *), void *argument)
{
    const unsigned long as_thread = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD |
                                    CLONE_SYSVSEM | CLONE_VFORK | CLONE_UNTRACED;
    if (is_only_thread()) { /* and its signals are blocked */
        job(argument);
        return;
    }
    errand e = {job, argument};
    long result = needs_copy ? 0 : hr_clone_and_run(as_thread | CLONE_FILES, errand_run, &e);
    if (needs_copy)
        result = hr_clone_and_run(as_thread, errand_run, &e);
    if (result == -EINVAL) /* an emulator, which knows only the C library's kinds of thread */
        job(argument);
}

static void file_read(void *argument)
{
    const hr_file_text *r = argument;
    long fd = hr_syscall(SYS_openat, AT_FDCWD, r->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    hr_syscall(SYS_read, fd, r->text, r->bytes - 1);
    hr_syscall(SYS_close, fd);
}

void hr_text_file_read(const char *path, char *text, size_t bytes)
{
    __builtin_memset(text, 0, bytes);
    hr_with_descriptors(file_read, &(hr_file_text){path, text, bytes});
}
