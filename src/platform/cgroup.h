/* The limits that control groups, version 1 or 2, put on this process: the tightest from its own
 * group up to the root. `root` stands before every path read, and is "" but in tests. */
#ifndef HR_PLATFORM_CGROUP_H
#define HR_PLATFORM_CGROUP_H

typedef struct {
    double cpus, memory_bytes; /* INFINITY where there is no limit */
} hr_cgroup_limits;

hr_cgroup_limits hr_cgroup_limits_read(const char *root);

/* What can still be allocated without swapping, or passing a group's limit. */
double hr_memory_available_bytes(const char *root);

#endif
