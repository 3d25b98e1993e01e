#include "platform/load_watch.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/directory.h"
#include "base/sort.h"
#include "platform/cgroup.h"
#include "platform/system_file.h"

#include <ctype.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CPU_LIMIT = 8192 }; /* Linux is built for at most so many */

/* Looks grow rarer as a run goes on, and take at most a small part of one CPU. */
static const double least_pause_s = 0.01, most_pause_s = 1, pause_share = 0.2, pause_a_cost = 500;

/* A CPU that the threads could use for less than this, beside the most used, is not theirs. That
 * leaves out the CPUs of a script that only starts a pinned program. */
static const double least_use = 0.05;

typedef struct {
    bool is_online;
    double idle_s, stolen_s;
} cpu_clock;

typedef HR_ARRAY(cpu_clock) cpu_clocks; /* by number */

typedef struct {
    long id;
    double ran_s, waited_s;
} task;

typedef HR_ARRAY(task) tasks;

struct hr_load_watch {
    double start_s, own_before_s;
    cpu_clocks before;
    bool is_own;
    tasks seen;             /* at the last look, by id */
    double ran_s, waited_s; /* of all that were ever seen */
    double *use_s;          /* by CPU: each thread's time, spread over the CPUs that it may use */
};

bool hr_load_is_ignored(void)
{
    const char *value = getenv("HEADROOM_IGNORE_LOAD");
    return value && *value && strcmp(value, "0") != 0;
}

/* Idle time is exact on a tickless kernel, while the other columns are sampled. */
static cpu_clocks clocks_read(void)
{
    enum { IDLE = 3, IO_WAIT = 4, STEAL = 7, COLUMNS };
    double tick_s = 1.0 / (double)sysconf(_SC_CLK_TCK);
    cpu_clocks clocks = {0};
    char *text = hr_system_file_read("/proc", "stat");
    for (char *at = text; (at = strstr(at, "\ncpu")) && isdigit((unsigned char)at[4]);) {
        unsigned long number = strtoul(at + 4, &at, 10);
        double ticks[COLUMNS], sum = 0;
        for (size_t i = 0; i < COLUMNS; i++)
            sum += ticks[i] = (double)strtoull(at, &at, 10);
        if (number >= CPU_LIMIT || sum == 0) /* a sandbox shows only zeros */
            continue;
        while (clocks.count <= number)
            HR_PUSH(clocks, (cpu_clock){0});
        clocks.items[number] =
            (cpu_clock){true, (ticks[IDLE] + ticks[IO_WAIT]) * tick_s, ticks[STEAL] * tick_s};
    }
    free(text);
    return clocks;
}

static double usage_s(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static double own_s(void)
{
    return usage_s(RUSAGE_SELF) + usage_s(RUSAGE_CHILDREN);
}

static int by_id(const void *left, const void *right)
{
    return HR_ORDER(((const task *)left)->id, ((const task *)right)->id);
}

typedef HR_ARRAY(long) process_ids;

static void task_read(const char *folder, tasks *found, process_ids *children)
{
    char *text = hr_system_file_read(folder, "schedstat"), *at = text;
    double ran_s = 1e-9 * (double)strtoull(at, &at, 10);
    double waited_s = 1e-9 * (double)strtoull(at, &at, 10);
    if (*text)
        HR_PUSH(*found, (task){strtol(basename(folder), NULL, 10), ran_s, waited_s});
    free(text);
    at = text = hr_system_file_read(folder, "children");
    for (long child; (child = strtol(at, &at, 10)) > 0;)
        HR_PUSH(*children, child);
    free(text);
}

/* By id. One that is adopted meanwhile may come twice. */
static tasks tasks_read(pid_t root)
{
    tasks found = {0};
    process_ids processes = {0};
    HR_PUSH(processes, root);
    for (size_t i = 0; i < processes.count; i++) {
        char *path = hr_string_format("/proc/%ld/task", processes.items[i]);
        hr_strings folders = hr_directory_list(path, "[0-9]*");
        HR_EACH (folder, folders)
            task_read(*folder, &found, &processes);
        hr_strings_free(&folders);
        free(path);
    }
    free(processes.items);
    HR_QSORT(found, by_id);
    return found;
}

static void use_add(hr_load_watch *watch, long id, double time_s)
{
    cpu_set_t mask[CPU_LIMIT / CPU_SETSIZE];
    if (time_s == 0 || sched_getaffinity((pid_t)id, sizeof mask, mask) != 0)
        return;
    double each_s = time_s / CPU_COUNT_S(sizeof mask, mask);
    for (size_t cpu = 0; cpu < watch->before.count; cpu++)
        if (CPU_ISSET_S(cpu, sizeof mask, mask))
            watch->use_s[cpu] += each_s;
}

static void task_add(hr_load_watch *watch, task now)
{
    const task *last = watch->seen.count
                           ? bsearch(&now, watch->seen.items, watch->seen.count, sizeof now, by_id)
                           : NULL;
    if (last && last->ran_s <= now.ran_s && last->waited_s <= now.waited_s) {
        now.ran_s -= last->ran_s;
        now.waited_s -= last->waited_s;
    }
    watch->ran_s += now.ran_s;
    watch->waited_s += now.waited_s;
    use_add(watch, now.id, now.ran_s + now.waited_s);
}

double hr_load_watch_look(void *context, pid_t pid)
{
    hr_load_watch *watch = context;
    if (!watch)
        return most_pause_s;
    double cost_s = -hr_clock_thread_s();
    tasks found = tasks_read(pid);
    HR_EACH (each, found)
        if (each == found.items || each[-1].id != each->id)
            task_add(watch, *each);
    free(watch->seen.items);
    watch->seen = found;
    cost_s += hr_clock_thread_s();
    double age_s = hr_clock_s() - watch->start_s;
    double pause_s = fmin(fmax(least_pause_s, pause_share * age_s), most_pause_s);
    /* A short run needs a few looks whatever they cost. */
    return fmax(pause_s, fmin(pause_a_cost * cost_s, age_s));
}

hr_load_watch *hr_load_watch_start(void)
{
    if (hr_load_is_ignored())
        return NULL;
    hr_load_watch *watch = hr_allocate(1, sizeof *watch);
    watch->before = clocks_read();
    watch->use_s = hr_allocate(watch->before.count + 1, sizeof *watch->use_s);
    watch->own_before_s = own_s();
    watch->start_s = hr_clock_s();
    return watch;
}

hr_load_watch *hr_load_watch_start_own(void)
{
    hr_load_watch *watch = hr_load_watch_start();
    if (watch) {
        watch->is_own = true;
        watch->seen = tasks_read(getpid());
    }
    return watch;
}

static void cpus_add(const hr_load_watch *watch, cpu_clocks after, hr_load_signs *signs)
{
    double most_s = 0;
    for (size_t cpu = 0; cpu < watch->before.count; cpu++)
        most_s = fmax(most_s, watch->use_s[cpu]);
    for (size_t cpu = 0; cpu < watch->before.count && cpu < after.count; cpu++) {
        cpu_clock from = watch->before.items[cpu], to = after.items[cpu];
        if (!from.is_online || !to.is_online)
            continue;
        double stolen_s = fmax(0, to.stolen_s - from.stolen_s);
        double busy_s = signs->wall_s - (to.idle_s - from.idle_s) - stolen_s;
        signs->host_cpus++;
        signs->host_busy_s += busy_s;
        if (watch->use_s[cpu] < least_use * most_s)
            continue;
        if (signs->cpus++ == 0)
            signs->first_cpu = (double)cpu;
        signs->busy_s += busy_s;
        signs->stolen_s += stolen_s;
    }
    signs->busy_s = fmax(0, signs->busy_s);
    signs->host_busy_s = fmax(0, signs->host_busy_s);
}

hr_load_signs hr_load_watch_finish(hr_load_watch *watch)
{
    if (!watch)
        return (hr_load_signs){0};
    if (watch->is_own)
        hr_load_watch_look(watch, getpid());
    cpu_clocks after = clocks_read();
    /* A process that nobody waited for is in no usage, but was seen. */
    hr_load_signs signs = {.wall_s = hr_clock_s() - watch->start_s,
                           .own_s = fmax(own_s() - watch->own_before_s, watch->ran_s)};
    cpus_add(watch, after, &signs);
    if (watch->ran_s > 0 && signs.cpus > 0) {
        /* What ended between two looks is taken to have waited as the rest did. */
        signs.waited_s = watch->waited_s * signs.own_s / watch->ran_s;
        double quota_cpus = hr_cgroup_limits_read("").cpus;
        signs.quota_cpus = isfinite(quota_cpus) ? quota_cpus : 0;
    } else {
        signs = (hr_load_signs){0};
    }
    free(after.items);
    free(watch->before.items);
    free(watch->seen.items);
    free(watch->use_s);
    free(watch);
    return signs;
}
