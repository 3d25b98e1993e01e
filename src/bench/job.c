#include "bench/job.h"

#include "base/sort.h"
#include "bench/loops.h"
#include "platform/affinity.h"
#include "platform/cgroup.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The rest is for page tables, MPI's buffers and the system. */
static const double usable_memory_fraction = 0.95;

static void cpu_add(hr_cpu_set *set, int cpu)
{
    CPU_SET_S((size_t)cpu, sizeof *set, set->sets);
}

static void thread_confine(const hr_cpu_set *set)
{
    sched_setaffinity(0, sizeof *set, set->sets);
}

/* Such as "1,4-7", and only those of them that the cgroup allows. For free(). */
static char *cpus_text(const hr_cpu_set *set)
{
    hr_cpu_set before;
    sched_getaffinity(0, sizeof before, before.sets);
    thread_confine(set);
    char *list = hr_affinity_list();
    thread_confine(&before);
    return list;
}

/* If the user has OpenMP place the threads, it has already bound this one. */
static hr_cpu_set allowed_find(void)
{
    hr_cpu_set allowed = {0};
    sched_getaffinity(0, sizeof allowed, allowed.sets);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place),
            *cpus = hr_allocate((size_t)count, sizeof *cpus);
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            cpu_add(&allowed, cpus[i]);
        free(cpus);
    }
    return allowed;
}

static bool topology_read(const hr_cpu_set *set, double quota_cpus, hr_topology *topology,
                          hr_error *error)
{
    char *list = cpus_text(set);
    bool ok = hr_topology_read(list, quota_cpus, topology, error);
    free(list);
    return ok;
}

/* Takes part `index` of `parts` of some CPUs, as neighbours. */
static void part_take(hr_bench_job *job, hr_cpu *cpus, size_t count, size_t index, size_t parts)
{
    if (parts > 1)
        HR_SORT_ITEMS(cpu, cpus, count, (unsigned)cpu->numa_node, (unsigned)cpu->number);
    for (size_t i = count * index / parts; i < count * (index + 1) / parts; i++)
        HR_PUSH(job->cpus, cpus[i].number);
}

/* Ranks with the same allowed CPUs divide them: the cores, and then their siblings. */
static bool cpus_divide(hr_bench_job *job, hr_error *error)
{
    hr_cpu_set *sets = hr_allocate((size_t)job->host.count, sizeof *sets);
    hr_ranks_allgather(&job->host, &job->allowed, sets, sizeof *sets);
    size_t index = 0, sharers = 1;
    for (int rank = 0; rank < job->host.count; rank++) {
        CPU_OR_S(sizeof *sets, job->host_allowed.sets, job->host_allowed.sets, sets[rank].sets);
        bool shares = rank != job->host.rank && !memcmp(&sets[rank], &job->allowed, sizeof *sets);
        sharers += shares;
        index += shares && rank < job->host.rank;
    }
    free(sets);
    double quota_cpus = hr_cgroup_limits_read("").cpus;
    hr_topology own;
    if (!topology_read(&job->host_allowed, quota_cpus, &job->topology, error) ||
        !topology_read(&job->allowed, INFINITY, &own, error))
        return false;
    size_t cores = (size_t)own.cores < sharers ? own.cpus.count : (size_t)own.cores;
    if (cores < sharers)
        HR_PUSH(job->cpus, own.cpus.items[index * cores / sharers].number);
    else
        part_take(job, own.cpus.items, cores, index, sharers);
    job->threads = (int)fmax(1, fmin((double)job->cpus.count, quota_cpus / job->host.count));
    part_take(job, own.cpus.items + cores, own.cpus.count - cores, index, sharers);
    job->host_cpus = (int)job->topology.cpus.count;
    hr_topology_free(&own);
    return true;
}

static double memory_find(const hr_bench_job *job)
{
    double bytes = hr_memory_available_bytes("") / job->host.count;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        bytes = fmin(bytes, fmax(0, (double)limit.rlim_cur - 256e6));
    return usable_memory_fraction * bytes;
}

bool hr_bench_job_open(hr_ranks ranks, hr_bench_job *job, hr_error *error)
{
    *job = (hr_bench_job){ranks, hr_ranks_split_hosts(&ranks), .allowed = allowed_find()};
    if (!hr_ranks_agree(&ranks, cpus_divide(job, error), error))
        return false;
    if (getenv("OMP_NUM_THREADS"))
        job->threads = omp_get_max_threads();
    double least[] = {fmin(job->threads, omp_get_thread_limit()), memory_find(job),
                      hr_loops_widest()};
    hr_ranks_allreduce(&ranks, least, HR_LENGTH(least), HR_MIN);
    job->threads = (int)least[0];
    job->memory_bytes = least[1];
    job->width = (hr_width)least[2];
    job->nodes = (int)hr_ranks_reduced(&ranks, job->host.rank == 0, HR_SUM);
    return true;
}

void hr_bench_job_close(hr_bench_job *job)
{
    hr_ranks_free(&job->host);
    hr_topology_free(&job->topology);
    free(job->cpus.items);
}

hr_bench hr_bench_job_point(const hr_bench_job *job, int threads)
{
    hr_bench bench = {.ranks = &job->ranks,
                      .host_rank = job->host.rank,
                      .host_ranks = job->host.count,
                      .threads = threads,
                      .width = job->width,
                      .memory_bytes = job->memory_bytes};
    int busy = (int)fmin((double)threads * job->host.count, job->host_cpus);
    const hr_cpu *last = &job->topology.cpus.items[busy - 1];
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++)
        bench.cache_bytes[level] = (double)job->topology.caches[level].size_bytes *
                                   last->cache_instances[level] / job->host.count;
    hr_ranks_allreduce(&job->ranks, bench.cache_bytes, HR_LEVEL_MEMORY, HR_MAX);
    return bench;
}

static bool user_places_threads(void)
{
    return getenv("OMP_PROC_BIND") || getenv("KMP_AFFINITY") || omp_get_proc_bind();
}

bool hr_bench_job_pin(const hr_bench_job *job, int threads)
{
    omp_set_dynamic(0);
    omp_set_num_threads(threads);
    if (!user_places_threads()) {
#pragma omp parallel
        {
            hr_cpu_set set = {0};
            cpu_add(&set, job->cpus.items[(size_t)omp_get_thread_num() % job->cpus.count]);
            thread_confine(&set);
        }
    }
    bool crowded = threads * job->host.count > job->host_cpus || (size_t)threads > job->cpus.count;
    crowded = hr_ranks_reduced(&job->ranks, crowded, HR_MAX) > 0;
    hr_ranks_set_crowded(crowded);
    return crowded;
}

void hr_bench_job_describe(const hr_bench_job *job, int threads, hr_bench_report *report)
{
    struct place {
        char host[72], cpus[180];
        int node;
    } own = {.node = (int)hr_ranks_reduced(&job->host, job->ranks.rank, HR_MIN)},
      *all = hr_allocate((size_t)job->ranks.count, sizeof own);
    gethostname(own.host, sizeof own.host - 1);
    if (!user_places_threads()) {
        hr_cpu_set used = {0};
        for (size_t i = 0; i < (size_t)threads && i < job->cpus.count; i++)
            cpu_add(&used, job->cpus.items[i]);
        char *list = cpus_text(&used);
        snprintf(own.cpus, sizeof own.cpus, "%s", list);
        free(list);
    }
    hr_ranks_allgather(&job->ranks, &own, all, sizeof own);
    for (const struct place *at = all; at < all + job->ranks.count; at++)
        HR_PUSH(report->places, (hr_bench_place){hr_string_copy(at->host), at->node,
                                                 *at->cpus ? hr_string_copy(at->cpus) : NULL});
    report->nodes = job->nodes;
    report->processor = job->topology.name ? hr_string_copy(job->topology.name) : NULL;
    free(all);
}
