/* The bytes that some code moves at each level of the memory, and how it walks its data. */
#ifndef HR_MODEL_TRAFFIC_H
#define HR_MODEL_TRAFFIC_H

#include "base/hardware.h"

#include <math.h>
#include <stdbool.h>

typedef enum {
    HR_PATTERN_UNKNOWN,
    HR_PATTERN_UNIT,     /* one element after another */
    HR_PATTERN_STRIDED,  /* evenly spaced, with gaps */
    HR_PATTERN_INDIRECT, /* through indices or pointers */
    HR_PATTERNS
} hr_pattern;

/* Whatever is unknown is NAN. */
typedef struct {
    /* For L1, what the instructions load and store: counted. For a lower level, what crosses to
     * it, write-allocates and write-backs included: simulated. */
    double bytes[HR_LEVELS];
    double allocated_bytes[HR_LEVELS]; /* the part read only because a store missed */
    double written_bytes[HR_LEVELS];   /* the part written back, or by streaming stores */
    double working_set_bytes;          /* the cache that would hold nearly all that it reuses */
    bool working_set_exceeds;          /* it is more than that: the simulation sees no further */
    hr_pattern pattern;                /* of the accesses that miss most, or else of most */
    double stride_bytes;               /* of a strided pattern */
    double split_fraction;             /* of the accesses, those that straddle two cache lines */
} hr_traffic;

static inline hr_traffic hr_traffic_unknown(void)
{
    hr_traffic traffic = {.working_set_bytes = NAN, .stride_bytes = NAN, .split_fraction = NAN};
    for (hr_level level = 0; level < HR_LEVELS; level++)
        traffic.bytes[level] = traffic.allocated_bytes[level] = traffic.written_bytes[level] = NAN;
    return traffic;
}

#endif
