/* The kernel's samples of a process and its descendants in user mode, through perf_event_open. */
#ifndef HR_PLATFORM_TASK_CLOCK_H
#define HR_PLATFORM_TASK_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { HR_TASK_CLOCK_PERIOD_NS = 1000000 };

typedef enum {
    HR_TASK_SAMPLE, /* address */
    HR_TASK_MAP,    /* of code: address, length, offset, name */
    HR_TASK_EXEC,   /* name */
    HR_TASK_FORK,   /* of a process or a thread: parent_pid */
    HR_TASK_EXIT,   /* of a thread */
    HR_TASK_LOST,   /* a buffer overflowed */
    HR_TASK_EVENTS
} hr_task_event_kind;

typedef struct {
    hr_task_event_kind kind;
    uint32_t pid, tid, parent_pid;
    uint64_t time_ns; /* on hr_clock_ns() */
    uint64_t address, length, offset;
    char *name;
} hr_task_event;

typedef struct hr_task_clock hr_task_clock;

/* Sampling starts when the process next calls exec. Returns NULL and sets errno on failure. */
hr_task_clock *hr_task_clock_open(pid_t pid);

/* Hands over the events so far, in order of time. The buffers hold about four seconds' worth. */
void hr_task_clock_read(hr_task_clock *clock, void (*take)(const hr_task_event *, void *context),
                        void *context);

void hr_task_clock_close(hr_task_clock *clock);

/* The first task event on a system takes the kernel some 15 ms to open, and the next ones within a
 * second no time. This takes that wait upon the caller. */
void hr_task_clock_prime(void);

#endif
