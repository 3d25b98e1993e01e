/* What the runtime writes of the regions that a program marks, and of its pauses. All of these
 * chunks are kept up to date in place. */
#ifndef HR_WIRE_USER_REGIONS_H
#define HR_WIRE_USER_REGIONS_H

#include "wire/pmu.h"

#define HR_NO_USER_REGION UINT32_MAX

enum {
    HR_USER_REGION_NAME_BYTES = 127, /* longer names are cut */
    HR_MOST_USER_REGIONS = 1024,     /* in one thread */
    HR_MOST_USER_REGION_DEPTH = 64,
};

typedef enum {
    HR_MISUSE_NOT_OPEN,  /* ended, but not open in that thread: ignored */
    HR_MISUSE_LEFT_OPEN, /* closed by the end of an outer region, its thread or its process */
    HR_MISUSE_NO_ROOM,   /* begun past the limits, so its figures stay with the region around it */
    HR_MISUSES
} hr_misuse_kind;

/* Each includes the regions inside, and leaves out pauses. */
typedef struct {
    uint64_t time_ns;
    uint64_t flops, bytes, instructions;
    uint64_t logged_ns,
        logged_instructions; /* the parts that logging slowed; the time is sampled */
} hr_user_region_sums;

/* The chunk HR_LIVE_USER_REGION: one name, in one enclosing region, in one thread. */
typedef struct {
    uint32_t thread;
    uint32_t parent; /* among the process's chunks of this type, or HR_NO_USER_REGION */
    uint64_t calls, is_open;
    hr_user_region_sums sums;
    uint64_t open_ns; /* of a call that has not ended, as of the last sample */
    uint64_t readings[HR_PMU_EVENTS];
    char name[];
} hr_live_user_region;

/* The chunk HR_LIVE_MISUSE. */
typedef struct {
    uint64_t kind, count;
    char name[];
} hr_live_misuse;

/* The chunk HR_LIVE_PAUSES: totals of the process. The counters in the extents HR_LIVE_KEPT add to
 * the threads' own or, while it is paused, stand in their place. */
typedef struct {
    uint64_t paused, count;
    uint64_t wall_ns, user_ns, kernel_ns;
} hr_live_pauses;

#endif
