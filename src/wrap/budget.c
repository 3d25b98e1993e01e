#include "wrap/budget.h"

#include "wrap/digits.h"
#include "wrap/journal.h"

#include <stdlib.h>

enum {
    LEAST_PIECE_BYTES = 512,
    SHARES = 256,     /* a slot gets this part of what is left */
    LEAST_SLOTS = 32, /* a slot is a 32nd to a 64th of the run so far */
    FEWER_SLOTS = 16, /* once shares can shrink no further */
    SHORTEST_SLOT_NS = 1 << 20,
    RATE_BITS = 10,
};

static struct budget {
    hr_events_process *record;
    uint64_t allowed_bytes, left_bytes;
    uint64_t *run_bytes;                    /* see HR_BUDGET_FILE */
    uint64_t slot_ticks, slot_end_ns;       /* its start, and its end in the time of day */
    uint64_t share_bytes, share_left_bytes; /* of the slot */
    uint64_t paused_until_ticks;
    hr_events_gap *gap; /* the latest */
    bool is_in_gap;
} budget;

typedef struct {
    uint64_t ticks, day_ns;
    uint64_t rate; /* ticks a nanosecond, << RATE_BITS; rough */
} moment;

static moment moment_take(void)
{
    const hr_events_process *record = budget.record;
    hr_clock_pair now = hr_clock_pair_take(record->uses_tsc);
    struct timespec day;
    clock_gettime(CLOCK_REALTIME, &day);
    uint64_t rate =
        ((now.ticks - record->first.ticks) << RATE_BITS) / (now.ns - record->first.ns + 1);
    return (moment){.ticks = now.ticks,
                    .day_ns = (uint64_t)day.tv_sec * 1000000000 + (uint64_t)day.tv_nsec,
                    .rate = rate ? rate : 1};
}

static uint64_t ticks_in(moment now, uint64_t ns)
{
    return ns * now.rate >> RATE_BITS;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a - smaller(a, b);
}

bool hr_budget_is_paused(uint64_t ticks)
{
    return ticks < __atomic_load_n(&budget.paused_until_ticks, __ATOMIC_RELAXED);
}

static void pause_until(uint64_t ticks)
{
    __atomic_store_n(&budget.paused_until_ticks, ticks, __ATOMIC_RELAXED);
}

void hr_budget_open(hr_events_process *record)
{
    const char *setting = getenv(HR_ENV_TRACE_BUDGET);
    uint64_t bytes = setting ? hr_digits_read(setting) : HR_TRACE_BUDGET_BYTES;
    budget = (struct budget){.record = record,
                             .allowed_bytes = bytes,
                             .left_bytes = bytes,
                             .run_bytes = hr_journal_budget_map()};
}

/* A run may start any number of processes, and of jobs, so they also draw on a common budget. Adds
 * to what they have taken, and returns that for each rank. */
static uint64_t run_budget_take(size_t bytes)
{
    uint64_t ranks = budget.record->ranks;
    return __atomic_add_fetch(&budget.run_bytes[ranks > 0], bytes, __ATOMIC_RELAXED) /
           greater(ranks, 1);
}

static uint64_t bytes_left(void)
{
    return smaller(budget.left_bytes, excess(budget.allowed_bytes, run_budget_take(0)));
}

bool hr_budget_take(size_t bytes)
{
    bool fits = budget.paused_until_ticks != UINT64_MAX && bytes <= budget.left_bytes &&
                run_budget_take(bytes) <= budget.allowed_bytes;
    budget.left_bytes -= fits ? bytes : 0;
    return fits;
}

/* With no room on the disk for a new gap, the one before goes on for ever. */
static void gap_begin(uint64_t ticks, uint64_t end_ticks)
{
    if (!budget.record->cut_ticks)
        __atomic_store_n(&budget.record->cut_ticks, ticks, __ATOMIC_RELAXED);
    hr_events_gap *gap = budget.is_in_gap ? NULL : hr_journal_reserve(sizeof *gap);
    if (gap) {
        *gap = (hr_events_gap){budget.slot_ticks, ticks, end_ticks};
        hr_journal_publish(HR_EVENTS_GAP, sizeof *gap);
        budget.gap = gap;
    } else if (!budget.is_in_gap) {
        end_ticks = HR_GAP_ENDLESS;
        pause_until(UINT64_MAX);
    }
    if (budget.gap)
        budget.gap->end_ticks = end_ticks;
    budget.is_in_gap = true;
}

void hr_budget_end(uint64_t ticks)
{
    gap_begin(ticks, HR_GAP_ENDLESS);
    pause_until(UINT64_MAX);
}

/* Each thread can have a piece of a share. */
static void slot_begin(moment now, uint32_t threads)
{
    const hr_events_process *record = budget.record;
    if (budget.is_in_gap)
        budget.gap->end_ticks =
            greater(budget.paused_until_ticks,
                    excess(now.ticks, ticks_in(now, now.day_ns - budget.slot_end_ns)));
    budget.is_in_gap = false;
    uint64_t elapsed_ticks = excess(now.ticks, greater(record->init_ticks, record->first.ticks));
    uint64_t elapsed_ns = (elapsed_ticks << RATE_BITS) / now.rate, slot_ns = SHORTEST_SLOT_NS;
    uint64_t even_bytes = bytes_left() / SHARES,
             least_bytes = (uint64_t)threads * LEAST_PIECE_BYTES;
    while (2 * slot_ns <= elapsed_ns / (even_bytes < least_bytes ? FEWER_SLOTS : LEAST_SLOTS))
        slot_ns *= 2;
    budget.slot_ticks = now.ticks - ticks_in(now, now.day_ns % slot_ns);
    budget.slot_end_ns = now.day_ns - now.day_ns % slot_ns + slot_ns;
    budget.share_bytes = greater(even_bytes, least_bytes);
    budget.share_left_bytes = budget.share_bytes;
}

/* The rate of the ticks is only roughly known, so a gap looks at the clock again before it ends. */
static size_t share_grant(uint32_t threads, uint64_t ticks)
{
    moment now = moment_take();
    if (now.day_ns >= budget.slot_end_ns)
        slot_begin(now, threads);
    size_t bytes = greater(budget.share_bytes / threads, LEAST_PIECE_BYTES) & ~7UL;
    if (bytes <= budget.share_left_bytes) {
        budget.share_left_bytes -= bytes;
        return bytes;
    }
    uint64_t from_ticks = greater(now.ticks, ticks) + 1;
    uint64_t rest_ticks = ticks_in(now, budget.slot_end_ns - now.day_ns);
    pause_until(from_ticks + rest_ticks / 8 * 7);
    gap_begin(ticks - 1, from_ticks + rest_ticks);
    return 0;
}

size_t hr_budget_grant(size_t wanted_bytes, uint32_t threads, uint64_t ticks)
{
    if (hr_budget_is_paused(ticks))
        return 0;
    size_t bytes = smaller(wanted_bytes, excess(bytes_left(), budget.allowed_bytes / 2)) & ~7UL;
    if (bytes < LEAST_PIECE_BYTES)
        bytes = share_grant((uint32_t)greater(threads, 1), ticks);
    if (!bytes || hr_budget_take(bytes))
        return bytes;
    hr_budget_end(ticks - 1);
    return 0;
}
