/* From the identity of an MPI call to its name and its line. */
#include "profile/parallel/parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A wrapper's time is shown at a caller that has this share of it. */
static const double least_caller_share = 0.8;

/* Such as `hypre_MPI_Waitall` or `Comm::waitall`, for `MPI_Waitall`. */
static bool wraps(const char *function, const char *call)
{
    if (!function || !call || !hr_starts_with(call, "MPI_"))
        return false;
    const char *scope = strrchr(function, ':'), *found = strcasestr(function, call);
    return (found && !isalpha((unsigned char)found[strlen(call)])) ||
           (scope && strcasecmp(scope + 1, call + strlen("MPI_")) == 0);
}

static void site_place(const hr_recording *recording, hr_call_site *site, uint32_t module,
                       uint64_t address)
{
    site->module = module;
    site->address = address;
    site->function = hr_function_name_at(recording, module, address);
    site->source = hr_source_at(recording, module, address);
    if (wraps(site->source.inlined, site->call))
        site->source = hr_source_outermost_at(recording, module, address);
}

/* Events hold one frame only, so the sampled paths have to tell who called it. NULL if they do not.
 */
static const hr_path_node *main_caller(const hr_recording *recording, const hr_call_site *site)
{
    const hr_path_node *nodes = recording->paths.items, *best = NULL;
    double *below_ns = hr_allocate(recording->paths.count, sizeof *below_ns), all_ns = 0,
           best_ns = 0;
    double *caller_ns = hr_allocate(recording->paths.count, sizeof *caller_ns);
    hr_dictionary callers = {0};
    for (size_t i = recording->paths.count; i-- > 0;) {
        if (nodes[i].parent == HR_NO_PATH)
            continue;
        below_ns[nodes[i].parent] += below_ns[i] + (double)nodes[i].time_ns;
        if (nodes[i].module != site->module || nodes[i].address != site->address)
            continue;
        const hr_path_node *caller = &nodes[nodes[i].parent];
        const uint64_t key[] = {caller->module, caller->address};
        uint32_t index = hr_dictionary_index(&callers, key, sizeof key, i);
        all_ns += below_ns[i];
        caller_ns[index] += below_ns[i];
        if (caller_ns[index] > best_ns) {
            best_ns = caller_ns[index];
            best = caller;
        }
    }
    hr_dictionary_free(&callers);
    free(caller_ns);
    free(below_ns);
    return best_ns >= least_caller_share * all_ns ? best : NULL;
}

hr_call_site hr_call_site_of(const hr_recording *recording, hr_call_id id)
{
    hr_call_site site = {id ? hr_mpi_calls[hr_call_id_call(id)].name : NULL,
                         .module = HR_NO_MODULE};
    if (hr_call_id_site(id) < recording->sites.count) {
        const hr_event_site *seen = &recording->sites.items[hr_call_id_site(id)];
        site_place(recording, &site, seen->module, seen->address);
        const hr_path_node *caller =
            wraps(site.function, site.call) ? main_caller(recording, &site) : NULL;
        if (caller)
            site_place(recording, &site, caller->module, caller->address);
    }
    return site;
}

hr_stretch hr_stretch_of(const hr_recording *recording, hr_stretch_id id)
{
    return (hr_stretch){hr_call_site_of(recording, (hr_call_id)(id >> 32)),
                        hr_call_site_of(recording, (hr_call_id)id)};
}
