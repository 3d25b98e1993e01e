#include "platform/task_clock.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/sort.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RING_BYTES = 128 << 10 };

struct hr_task_clock {
    /* The kernel maps an inherited event only if it is bound to a CPU, so there is one for each. */
    HR_ARRAY(struct perf_event_mmap_page *) rings;
    HR_ARRAY(hr_task_event) events;
};

static size_t ring_span(void)
{
    return (size_t)getpagesize() + RING_BYTES;
}

static void *ring_open(pid_t pid, int cpu)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = HR_TASK_CLOCK_PERIOD_NS,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *ring = mmap(NULL, ring_span(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd); /* the mapping keeps the event */
    return ring == MAP_FAILED ? NULL : ring;
}

void hr_task_clock_prime(void)
{
    void *ring = ring_open(0, 0);
    if (ring)
        munmap(ring, ring_span());
}

hr_task_clock *hr_task_clock_open(pid_t pid)
{
    hr_task_clock *clock = hr_allocate(1, sizeof *clock);
    for (int cpu = 0, cpus = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
        void *ring = ring_open(pid, cpu);
        int fault = errno;
        if (ring) {
            HR_PUSH(clock->rings, ring);
        } else if (fault != ENODEV) { /* an offline CPU */
            hr_task_clock_close(clock);
            errno = fault;
            return NULL;
        }
    }
    return clock;
}

/* The records that these attributes bring, as linux/perf_event.h lays them out. Each ends in a pid,
 * a tid and a time. */
typedef union {
    uint64_t words[(UINT16_MAX + 1) / 8];
    struct {
        struct perf_event_header header;
        union {
            struct {
                uint64_t address;
                uint32_t pid, tid;
            } sample;
            struct {
                uint32_t pid, tid;
                uint64_t address, length, offset;
            } map; /* then a name */
            struct {
                uint32_t pid, tid;
            } comm; /* then a name */
            struct {
                uint32_t pid, parent_pid, tid, parent_tid;
            } task;
        };
    };
} record;

static bool record_decode(const record *in, hr_task_event *event)
{
    uint32_t type = in->header.type;
    if (type == PERF_RECORD_SAMPLE)
        *event = (hr_task_event){HR_TASK_SAMPLE, in->sample.pid, in->sample.tid,
                                 .address = in->sample.address};
    else if (type == PERF_RECORD_MMAP)
        *event = (hr_task_event){HR_TASK_MAP,
                                 in->map.pid,
                                 in->map.tid,
                                 .address = in->map.address,
                                 .length = in->map.length,
                                 .offset = in->map.offset,
                                 .name = hr_string_copy((const char *)(&in->map + 1))};
    else if (type == PERF_RECORD_COMM && in->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        *event = (hr_task_event){HR_TASK_EXEC, in->comm.pid, in->comm.tid,
                                 .name = hr_string_copy((const char *)(&in->comm + 1))};
    else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
        *event = (hr_task_event){type == PERF_RECORD_FORK ? HR_TASK_FORK : HR_TASK_EXIT,
                                 in->task.pid, in->task.tid, .parent_pid = in->task.parent_pid};
    else if (type == PERF_RECORD_LOST)
        *event = (hr_task_event){.kind = HR_TASK_LOST};
    else
        return false;
    event->time_ns = in->words[in->header.size / 8 - 1];
    return true;
}

static void ring_drain(struct perf_event_mmap_page *ring, hr_task_clock *clock)
{
    const uint64_t *words = (const uint64_t *)((const char *)ring + ring->data_offset);
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    record in;
    for (uint64_t tail = ring->data_tail; tail < head; tail += in.header.size) {
        in.words[0] = words[tail % RING_BYTES / 8];
        for (size_t i = 1; i < in.header.size / 8; i++)
            in.words[i] = words[(tail + 8 * i) % RING_BYTES / 8];
        hr_task_event event;
        if (record_decode(&in, &event))
            HR_PUSH(clock->events, event);
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

void hr_task_clock_read(hr_task_clock *clock, void (*take)(const hr_task_event *, void *context),
                        void *context)
{
    /* Later events wait for the next call, as a ring that is already drained may get earlier ones.
     */
    uint64_t until_ns = hr_clock_ns();
    HR_EACH (ring, clock->rings)
        ring_drain(*ring, clock);
    HR_SORT_BY(event, clock->events, event->time_ns);
    size_t kept = 0;
    HR_EACH (event, clock->events) {
        if (event->time_ns > until_ns) {
            clock->events.items[kept++] = *event;
            continue;
        }
        take(event, context);
        free(event->name);
    }
    clock->events.count = kept;
}

void hr_task_clock_close(hr_task_clock *clock)
{
    HR_EACH (ring, clock->rings)
        munmap(*ring, ring_span());
    HR_EACH (event, clock->events)
        free(event->name);
    free(clock->rings.items);
    free(clock->events.items);
    free(clock);
}
