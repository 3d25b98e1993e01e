/* One stream of large blocks to a file and back, past the page cache. */
#include "base/clock.h"
#include "machine/probe/full.h"
#include "machine/probe/program.h"
#include "platform/load_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { BLOCK_BYTES = 8 << 20, PAGE_BYTES = 4096, MOST_BYTES = 512 << 20 };

static const double pass_s = 1;

/* Random, so that storage that compresses gains nothing. */
static uint32_t *block_create(void)
{
    uint32_t *block = aligned_alloc(PAGE_BYTES, BLOCK_BYTES);
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; block && i < BLOCK_BYTES / sizeof *block; i++)
        block[i] = (uint32_t)jrand48(seed);
    return block;
}

/* Moves blocks until `*bytes` or the time is reached, and leaves in `*bytes` how far it came. */
static bool pass_run(int fd, bool writing, uint32_t *block, size_t *bytes, double *bytes_per_s,
                     hr_error *error)
{
    double start_s = hr_clock_s();
    size_t done = 0;
    for (; done + BLOCK_BYTES <= *bytes && hr_clock_s() < start_s + pass_s; done += BLOCK_BYTES) {
        for (size_t at = 0; writing && at < BLOCK_BYTES; at += PAGE_BYTES)
            block[at / sizeof *block]++; /* so that no page is a duplicate */
        ssize_t moved = writing ? pwrite(fd, block, BLOCK_BYTES, (off_t)done)
                                : pread(fd, block, BLOCK_BYTES, (off_t)done);
        if (moved != BLOCK_BYTES)
            return hr_fail(error, "%s", strerror(moved < 0 ? errno : ENOSPC));
    }
    if (writing && fdatasync(fd) != 0)
        return hr_fail(error, "%s", strerror(errno));
    *bytes = done;
    *bytes_per_s = (double)done / (hr_clock_s() - start_s);
    return true;
}

static bool file_time(int fd, hr_file_bandwidth *found, hr_error *error)
{
    struct statfs system;
    struct rlimit limit;
    if (fstatfs(fd, &system) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return hr_fail(error, "%s", strerror(errno));
    if (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC)
        return hr_fail(error, "it is held in memory");
    if (fcntl(fd, F_SETFL, O_DIRECT) != 0)
        return hr_fail(error, "it cannot bypass the page cache");
    double free_bytes = (double)system.f_bavail * (double)system.f_bsize;
    found->size_bytes = (size_t)fmin(fmin(MOST_BYTES, free_bytes / 10), (double)limit.rlim_cur);
    if (found->size_bytes < BLOCK_BYTES)
        return hr_fail(error, "there is too little room");
    uint32_t *block = block_create();
    bool ok =
        (block || hr_fail(error, "%s", strerror(ENOMEM))) &&
        pass_run(fd, true, block, &found->size_bytes, &found->write_bytes_per_s, error) &&
        pass_run(fd, false, block, &(size_t){found->size_bytes}, &found->read_bytes_per_s, error);
    free(block);
    return ok;
}

/* The file loses its name at once, so nothing is left however the process ends. */
void hr_file_bandwidth_measure(const hr_full_setup *setup, hr_machine *machine)
{
    const char *folder = setup->options.file_folder ? setup->options.file_folder : ".";
    char *path = hr_string_format("%s/.headroom-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    hr_file_bandwidth found = {0};
    hr_error error;
    bool ok = (fd >= 0 && unlink(path) == 0) || hr_fail(&error, "%s", strerror(errno));
    hr_load_watch *watch = hr_load_watch_start_own();
    ok = ok && file_time(fd, &found, &error);
    if (hr_load_judge(hr_load_watch_finish(watch)).is_disturbed && ok) {
        hr_disturbed_fail(machine, &error);
        hr_unmeasured_note(machine, "file bandwidth", error.message);
    } else if (ok) {
        found.folder = realpath(folder, NULL);
        machine->parallel.file = found;
    } else {
        char *why =
            hr_string_format("in \"%s\": %s; name another with --folder", folder, error.message);
        hr_unmeasured_note(machine, "file bandwidth", why);
        free(why);
    }
    if (fd >= 0)
        close(fd);
    free(path);
}
