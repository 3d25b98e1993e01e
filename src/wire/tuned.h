/* What `tune --live` chose in one process. The file is mapped, so it is whole at any moment. */
#ifndef HR_WIRE_TUNED_H
#define HR_WIRE_TUNED_H

#include <stdint.h>

#define HR_ENV_TUNE "HEADROOM_TUNE"           /* the folder for these files */
#define HR_ENV_TUNE_MODE "HEADROOM_TUNE_MODE" /* a digit: hr_tune_mode */

typedef enum {
    HR_TUNE_CAREFUL,
    HR_TUNE_DYNAMIC, /* the user vouches that the program is right with any team size */
    HR_TUNE_SCHEDULES,
    HR_TUNE_NOTHING, /* regions are only listed */
} hr_tune_mode;

/* The numbers of omp_sched_t. */
typedef enum {
    HR_SCHEDULE_AS_IS,
    HR_SCHEDULE_STATIC,
    HR_SCHEDULE_DYNAMIC,
    HR_SCHEDULE_GUIDED,
    HR_SCHEDULE_AUTO,
    HR_SCHEDULE_KINDS
} hr_schedule_kind;

/* How a region is run. What is 0 is left as the program has it. */
typedef struct {
    uint32_t threads;
    uint32_t schedule; /* hr_schedule_kind */
    uint32_t chunk;
} hr_region_setting;

/* Why the team size or the schedule of a region is not open to change. */
typedef enum {
    HR_HELD_NOT,
    HR_HELD_BY_USER,
    HR_HELD_ALONE,
    HR_HELD_CLAUSE,
    HR_HELD_NOT_DYNAMIC,
    HR_HELD_ASKS,
    HR_HELD_ASKED_LATE, /* in a call that had fewer threads, or not its static schedule */
    HR_HELD_THREADPRIVATE,
    HR_HELD_NESTS,
    HR_HELD_NO_LOOP,
    HR_HELD_COMPILED,
    HR_HELD_SET_BY_PROGRAM,
    HR_HELD_STATIC_PAIR,
    HR_HELD_STATIC_OWNERS,
    HR_HELD_REASONS
} hr_held;

typedef struct {
    uint64_t address; /* of its function, as the module's file has it */
    uint32_t module;  /* where its path starts in `paths` */
    uint32_t duels;   /* comparisons of two settings that came to an end */
    uint64_t calls;
    double time_s;  /* most short calls are not timed, and count as the next one that is */
    double saved_s; /* the time under each choice, times its gain */
    double speedup; /* of `chosen`, from calls that alternated */
    hr_region_setting original, chosen;
    uint32_t threads_held, schedule_held; /* hr_held */
} hr_tuned_region;

enum { HR_MOST_TUNED_REGIONS = 2048 };

typedef struct {
    uint32_t count, path_bytes;
    char paths[1 << 15]; /* each ends in a NUL, and the first is empty */
    hr_tuned_region regions[HR_MOST_TUNED_REGIONS];
} hr_tuned_file;

#endif
