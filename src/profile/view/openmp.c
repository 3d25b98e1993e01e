#include "profile/view/openmp.h"

#include "base/words.h"
#include "output/json_members.h"
#include "profile/parallel/placement.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void states_write(hr_output *stream, const double *state_s)
{
    group_write(stream, "time_s", hr_omp_state_names, state_s, HR_OMP_STATES);
}

static void region_write(hr_output *stream, const hr_recording *recording,
                         const hr_openmp_region *region)
{
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, region->address);
    string_write(stream, "function", region->function);
    string_write(stream, "module", hr_module_name(recording, region->module));
    string_write(stream, "address", region->address ? address : NULL);
    string_write(stream, "file", region->source.file);
    number_write(stream, "line", region->source.file ? (double)region->source.line : NAN);
    flag_write(stream, "nested", region->nested);
    number_write(stream, "calls", region->calls);
    number_write(stream, "tasks", region->tasks);
    number_write(stream, "team_size", region->team_size);
    number_write(stream, "processes", region->processes);
    number_write(stream, "imbalance_s", region->imbalance_s);
    number_write(stream, "load_balance", region->load_balance);
    states_write(stream, region->state_s);
    hr_output_text(stream, ",\"threads\":[");
    HR_EACH (share, region->shares) {
        item_open(stream, share == region->shares.items, "number");
        hr_output_number(stream, share->number, "null");
        number_write(stream, "calls", share->calls);
        states_write(stream, share->state_s);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]}");
}

static void process_write(hr_output *stream, const hr_recording *recording, const hr_openmp *openmp,
                          const hr_openmp_process *process)
{
    const hr_trace_process *traced = &recording->trace.processes.items[process->process];
    item_open(stream, process == openmp->processes.items, "pid");
    hr_output_number(stream, traced->pid, "null");
    number_write(stream, "rank", traced->rank == HR_NO_RANK ? NAN : (double)traced->rank);
    number_write(stream, "parallel_s", process->parallel_s);
    number_write(stream, "serial_s", process->serial_s);
    hr_output_text(stream, ",\"threads\":[");
    for (size_t i = 0; i < process->thread_count; i++) {
        const hr_openmp_thread *thread = &openmp->threads.items[process->first_thread + i];
        item_open(stream, i == 0, "number");
        hr_output_number(stream, thread->number, "null");
        flag_write(stream, "is_worker", thread->is_worker);
        number_write(stream, "useful_s", thread->useful_s);
        number_write(stream, "idle_s", thread->idle_s);
        states_write(stream, thread->state_s);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]}");
}

static void openmp_write(hr_output *stream, const hr_recording *recording, const hr_openmp *openmp)
{
    hr_output_text(stream, "{\"idle_s\":");
    hr_output_number(stream, openmp->idle_s, "null");
    states_write(stream, openmp->state_s);
    hr_output_text(stream, ",\"regions\":[");
    HR_EACH (region, openmp->regions) {
        item_open(stream, region == openmp->regions.items, "wall_s");
        hr_output_number(stream, region->wall_s, "null");
        region_write(stream, recording, region);
    }
    hr_output_text(stream, "],\"processes\":[");
    HR_EACH (process, openmp->processes)
        process_write(stream, recording, openmp, process);
    hr_output_text(stream, "]}");
}

static void crowding_write(hr_output *stream, const hr_recording *recording, hr_crowding crowd)
{
    hr_output_text(stream, "{\"kind\":");
    hr_output_json_string(stream, hr_crowding_names[crowd.kind]);
    string_write(stream, "host",
                 crowd.host < recording->hosts.count ? recording->hosts.items[crowd.host].name
                                                     : recording->run.host);
    number_write(stream, "threads", crowd.threads);
    number_write(stream, "processes", crowd.processes);
    number_write(stream, "cpus", crowd.cpus);
    number_write(stream, "first_cpu", crowd.first_cpu);
    number_write(stream, "host_cpus", crowd.host_cpus);
    flag_write(stream, "by_quota", crowd.by_quota);
    hr_output_text(stream, "}");
}

void hr_openmp_write_json(hr_output *stream, const hr_profile *profile)
{
    const hr_openmp *openmp = &profile->openmp;
    key_write(stream, "openmp");
    if (openmp->regions.count)
        openmp_write(stream, profile->recording, openmp);
    else
        hr_output_text(stream, "null");
    hr_crowding crowd = hr_crowding_find(profile->recording, openmp, profile->machine);
    key_write(stream, "placement_fault");
    if (crowd.kind != HR_CROWDING_NONE)
        crowding_write(stream, profile->recording, crowd);
    else
        hr_output_text(stream, "null");
}

static char *summary_create(const hr_openmp *openmp, bool has_mpi)
{
    const double *state_s = openmp->state_s;
    double total_s = openmp->idle_s;
    HR_EACH (thread, openmp->threads)
        total_s += thread->useful_s + thread->lost_s;
    const struct {
        const char *name;
        double time_s;
    } losses[] = {
        {"barriers", state_s[HR_OMP_BARRIER]},
        {"locks", state_s[HR_OMP_LOCK] + state_s[HR_OMP_CRITICAL] + state_s[HR_OMP_ORDERED]},
        {"task waits", state_s[HR_OMP_TASKWAIT]},
        {"overhead", state_s[HR_OMP_FORK] + state_s[HR_OMP_JOIN] + state_s[HR_OMP_SCHEDULE]},
        {has_mpi ? "serial parts and MPI" : "serial parts", openmp->idle_s},
    };
    char list[128] = "";
    size_t length = 0;
    for (size_t i = 0; i < HR_LENGTH(losses); i++)
        if (losses[i].time_s >= 0.01 * total_s)
            length +=
                (size_t)snprintf(list + length, sizeof list - length, "%s%s %s", length ? ", " : "",
                                 losses[i].name, hr_word_percent(losses[i].time_s / total_s).text);
    return hr_string_format("OpenMP, %zu region%s; threads lose %s%s", openmp->regions.count,
                            openmp->regions.count == 1 ? "" : "s",
                            length ? "to " : "under 1% to any one wait", list);
}

char *hr_openmp_summary(const hr_profile *profile)
{
    const hr_openmp *openmp = &profile->openmp;
    return openmp->threads.count > openmp->processes.count
               ? summary_create(openmp, profile->recording->trace.ranks > 0)
               : NULL;
}

char *hr_openmp_note(const hr_profile *profile)
{
    if (!hr_openmp_takes_time(profile) || profile->time.user_s[HR_ROLE_OPENMP] < 0.02)
        return NULL;
    return profile->openmp.regions.count
               ? NULL
               : hr_string_copy("OpenMP's regions were not timed: the runtime serves another OMPT "
                                "tool, OMP_TOOL disables it, or the code was linked without "
                                "-fopenmp.");
}
