#include "runtime/live.h"

#include "runtime/descriptors.h"
#include "runtime/memory.h"

#include <asm/statfs.h>
#include <linux/limits.h>
#include <sys/resource.h>

/* A file stops at this size, and at this share of the room that its disk has left. */
#define MOST_FILE_BYTES (4096 * HR_MIB)
enum { SHARE_OF_FREE_SPACE = 8 };

enum { RELEASED_SEGMENTS = 64 };

hr_live_header *hr_live;

static char path[PATH_MAX], *path_file_name, process_name[sizeof hr_live->name];
static uint64_t file_bytes;
static bool has_ended; /* the file cannot grow */
static struct {
    uint8_t *start, *at, *end;
    uint64_t offset; /* of `start` in the file */
    size_t segment_bytes, full_count;
    struct segment {
        uint8_t *start;
        size_t bytes;
    } full[RELEASED_SEGMENTS];
} journal;

static bool disk_allows(const char *file, uint64_t offset, size_t bytes)
{
    struct rlimit limit = {0};
    struct statfs disk = {0};
    hr_syscall(SYS_getrlimit, RLIMIT_FSIZE, &limit); /* passing it would raise SIGXFSZ */
    bool is_known = hr_syscall(SYS_statfs, file, &disk) == 0 && disk.f_blocks;
    uint64_t free_bytes = (uint64_t)disk.f_bavail * (uint64_t)disk.f_bsize;
    return offset + bytes <= hr_min(limit.rlim_cur, MOST_FILE_BYTES) &&
           (!is_known || offset + bytes <= free_bytes / SHARE_OF_FREE_SPACE);
}

/* Gives the range its disk blocks now, since a mapped write to a full disk raises SIGBUS. */
static bool blocks_reserve(long fd, uint64_t offset, size_t bytes)
{
    long result = hr_syscall(SYS_fallocate, fd, 0, offset, bytes);
    if (result != -EOPNOTSUPP)
        return result == 0;
    static char zeros[HR_PAGE_BYTES];
    for (size_t done = 0; done < bytes; done += sizeof zeros)
        if (hr_syscall(SYS_pwrite64, fd, zeros, sizeof zeros, offset + done) != sizeof zeros)
            return false;
    return true;
}

typedef struct {
    hr_file_part *part;
    void *address;
} mapping_job;

/* The file is opened each time, as no descriptor can be kept. */
static void part_map(void *argument)
{
    hr_file_part *part = ((mapping_job *)argument)->part;
    void *address = ((mapping_job *)argument)->address;
    long fd = hr_syscall(SYS_openat, AT_FDCWD, part->path, O_RDWR | O_CLOEXEC | part->flags, 0600);
    if (fd < 0) {
        part->error = (int)-fd;
        return;
    }
    if (part->flags & O_CREAT)
        hr_syscall(SYS_fchmod, fd, 0600); /* whatever the program's umask */
    if (!part->bytes) {
        part->error = 0;
    } else if (disk_allows(part->path, part->offset, part->bytes) &&
               blocks_reserve(fd, part->offset, part->bytes)) {
        part->memory = hr_map_inherited(address, part->bytes, PROT_READ | PROT_WRITE,
                                        MAP_SHARED | (address ? MAP_FIXED : 0), fd, part->offset);
        part->error = part->memory ? 0 : ENOMEM;
    } else {
        part->error = ENOSPC;
    }
    hr_syscall(SYS_close, fd);
}

void hr_file_part_map(hr_file_part *part, void *address)
{
    part->memory = NULL;
    part->error = EAGAIN;
    hr_with_descriptors(part_map, &(mapping_job){part, address});
}

static hr_cut_reason reason_of(int error)
{
    switch (error) {
    case ENOSPC:
    case EDQUOT:
        return HR_CUT_DISK;
    case ENOMEM:
        return HR_CUT_ADDRESS_SPACE;
    case EAGAIN:
    case EMFILE:
    case ENFILE:
        return HR_CUT_THREADS;
    default:
        return HR_CUT_UNREACHABLE;
    }
}

void hr_live_cut(hr_cut_reason reason)
{
    if (!hr_live->cut)
        hr_live->cut = reason;
}

static hr_file_part file_extend(size_t bytes, int flags, void *address)
{
    hr_file_part part = {.path = path,
                         .flags = flags,
                         .offset = file_bytes,
                         .bytes = hr_round_up(bytes, HR_LARGEST_PAGE_BYTES)};
    hr_file_part_map(&part, address);
    if (part.memory) {
        hr_syscall(SYS_madvise, part.memory, part.bytes, MADV_DONTFORK);
        file_bytes += part.bytes;
    }
    return part;
}

static void *stand_in_map(size_t bytes, void *address)
{
    has_ended = true;
    return hr_map(address, bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
}

static void *extend(size_t bytes, void *address)
{
    if (has_ended)
        return stand_in_map(bytes, address);
    hr_file_part part = file_extend(bytes, 0, address);
    if (part.memory)
        return part.memory;
    hr_live_cut(reason_of(part.error));
    journal.end = journal.at; /* the log ends here */
    return stand_in_map(bytes, address);
}

static hr_file_part file_create(uint64_t pid, size_t bytes)
{
    const char *end = path + sizeof path;
    hr_file_part part = {.error = EEXIST};
    for (uint64_t serial = 0; part.error == EEXIST; serial++) {
        char *at = hr_text_append(hr_text_append_number(path_file_name, end, pid), end, "-");
        at = hr_text_append(hr_text_append_number(at, end, serial), end, ".live");
        if (at + 1 == end)
            return (hr_file_part){.error = ENAMETOOLONG};
        part = file_extend(bytes, O_CREAT | O_EXCL, NULL);
    }
    return part;
}

bool hr_live_open(const char *folder, const char *name)
{
    if (folder) {
        const char *end = path + sizeof path;
        path_file_name = hr_text_append(hr_text_append(path, end, folder), end, "/");
        hr_text_append(process_name, process_name + sizeof process_name, name);
    }
    uint32_t pid = (uint32_t)hr_syscall(SYS_getpid);
    file_bytes = journal.offset = journal.full_count = 0;
    has_ended = false;
    journal.segment_bytes = 128 * HR_KIB;
    hr_live = file_create(pid, journal.segment_bytes).memory;
    if (!hr_live)
        return false;
    *hr_live = (hr_live_header){
        .file = {HR_LIVE_MAGIC, HR_LIVE_FORMAT, 0},
        .pid = pid,
        .parent_pid = (uint32_t)hr_syscall(SYS_getppid),
    };
    __builtin_memcpy(hr_live->name, process_name, sizeof process_name);
    journal.start = (uint8_t *)hr_live;
    journal.at = (uint8_t *)(hr_live + 1);
    journal.end = (uint8_t *)hr_live + journal.segment_bytes;
    return true;
}

bool hr_live_folder_holds(const char *file)
{
    for (const char *at = path; at < path_file_name; at++)
        if (*at != *file++)
            return false;
    return true;
}

bool hr_live_has_ended(void)
{
    return has_ended;
}

bool hr_live_has_room(size_t bytes)
{
    return !has_ended && disk_allows(path, file_bytes, 2 * bytes);
}

void hr_live_publish(hr_live_type type, size_t bytes)
{
    __atomic_store_n((uint64_t *)journal.at, (uint64_t)bytes << 32 | type, __ATOMIC_RELEASE);
    journal.at += hr_chunk_span(bytes);
}

/* The file keeps the full segments, so the program need not count them as resident. Records that
 * are updated in place bring their neighbours back, so the earlier ones are released again. */
static void full_segments_release(void)
{
    journal.full[journal.full_count++ % RELEASED_SEGMENTS] =
        (struct segment){journal.start, (size_t)(journal.end - journal.start)};
    for (size_t i = 0; i < hr_min(journal.full_count, RELEASED_SEGMENTS); i++)
        hr_syscall(SYS_madvise, journal.full[i].start, journal.full[i].bytes, MADV_DONTNEED);
}

void *hr_live_reserve(size_t bytes)
{
    size_t needed = hr_chunk_span(bytes) + hr_chunk_span(sizeof(hr_live_extent));
    if (journal.at + needed > journal.end) {
        journal.segment_bytes = hr_min(2 * journal.segment_bytes, HR_MIB);
        hr_live_extent next = {file_bytes, hr_round_up(needed, journal.segment_bytes), 0, 0};
        uint8_t *segment = extend(next.bytes, NULL);
        if (!segment)
            return NULL;
        if (!has_ended) {
            __builtin_memcpy(journal.at + sizeof(hr_chunk), &next, sizeof next);
            hr_live_publish(HR_LIVE_CONTINUE, sizeof next);
            full_segments_release();
        }
        journal.start = journal.at = segment;
        journal.end = segment + next.bytes;
        journal.offset = next.offset;
    }
    return journal.at + sizeof(hr_chunk);
}

static bool extent_log(hr_live_type type, hr_live_extent extent)
{
    hr_live_extent *record = hr_live_reserve(sizeof extent);
    if (!record)
        return false;
    *record = extent;
    hr_live_publish(type, sizeof extent);
    return true;
}

void *hr_live_extend(hr_live_type type, hr_live_extent extent, void *address)
{
    extent.offset = file_bytes;
    void *memory = extend(extent.bytes, address);
    return memory && extent_log(type, extent) ? memory : NULL;
}

void *hr_live_embed(hr_live_type type, hr_live_extent extent)
{
    uint8_t *memory = hr_live_reserve(extent.bytes);
    if (!memory)
        return NULL;
    extent.offset = journal.offset + (uint64_t)(memory - journal.start);
    hr_live_publish(HR_LIVE_EMBEDDED, extent.bytes);
    return extent_log(type, extent) ? memory : NULL;
}
