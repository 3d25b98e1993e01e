#include "bench/installed.h"

#include "bench/job.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Threads that the library starts inherit this one's CPUs, so those become the whole team's. */
static void team_cpus_take(void)
{
    hr_cpu_set all = {0};
#pragma omp parallel
    {
        hr_cpu_set own = {0};
        sched_getaffinity(0, sizeof own, own.sets);
#pragma omp critical
        CPU_OR_S(sizeof all, all.sets, all.sets, own.sets);
    }
    sched_setaffinity(0, sizeof all, all.sets);
}

static void threads_set(void *library, int threads)
{
    void (*set)(long) = NULL;
    static const char *const setters[] = {"openblas_set_num_threads", "bli_thread_set_num_threads",
                                          "MKL_Set_Num_Threads", "flexiblas_set_num_threads"};
    for (size_t i = 0; !set && i < HR_LENGTH(setters); i++)
        set = (void (*)(long))dlsym(library, setters[i]);
    if (set)
        set(threads);
}

void *hr_installed_find(const hr_bench *bench, const char *library, const char *routine,
                        hr_bench_report *report)
{
    const char *chosen = getenv("HEADROOM_BLAS");
    library = chosen && *chosen ? chosen : library;
    hr_cpu_set before;
    sched_getaffinity(0, sizeof before, before.sets);
    team_cpus_take();
    void *handle = dlopen(library, RTLD_NOW), *address = handle ? dlsym(handle, routine) : NULL;
    if (address)
        threads_set(handle, bench->threads);
    sched_setaffinity(0, sizeof before, before.sets);
    Dl_info found;
    if (hr_ranks_reduced(bench->ranks, address != NULL, HR_MIN) == 0 || !dladdr(address, &found)) {
        hr_bench_note_add(report, "There is no %s to compare with.", library);
        return NULL;
    }
    char *path = realpath(found.dli_fname, NULL);
    hr_bench_note_add(report, "The installed library is %s.", path ? path : library);
    free(path);
    return address;
}
