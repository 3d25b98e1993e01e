#include "trial/launcher.h"

#include "launch/mpirun.h"
#include "platform/affinity.h"
#include "platform/cgroup.h"
#include "platform/program.h"
#include "platform/slurm_list.h"
#include "platform/topology.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    /* Options, in which @ is the number of threads. */
    const char *bound, *spread, *unbound, *oversubscribed;
    const char *width;     /* gives a rank its cores, whatever the binding; or NULL */
    const char *set_width; /* the user's options that do so */
    const char *export;    /* passes a variable to other hosts, unless all go anyway */
} dialect;

/* Intel MPI takes MPICH's -bind-to, and does nothing with it. */
#define INTEL_PINS "-genv I_MPI_PIN=1 -genv I_MPI_PIN_CELL=core -genv I_MPI_PIN_DOMAIN=@ "

static const dialect dialects[HR_MPIRUN_UNKNOWN] = {
    [HR_MPIRUN_OPENMPI] = {.bound = "--map-by slot:PE=@ --bind-to core",
                           .spread = "--map-by socket:PE=@ --bind-to core",
                           .unbound = "--bind-to none",
                           .oversubscribed = "--oversubscribe --bind-to none",
                           .export = "-x"},
    [HR_MPIRUN_MPICH] = {.bound = "-bind-to core:@",
                         .spread = "-bind-to core:@ -map-by socket",
                         .unbound = "-bind-to none",
                         .oversubscribed = "-bind-to none"},
    [HR_MPIRUN_INTEL] = {.bound = INTEL_PINS "-genv I_MPI_PIN_ORDER=compact",
                         .spread = INTEL_PINS "-genv I_MPI_PIN_ORDER=scatter",
                         .unbound = "-genv I_MPI_PIN=0",
                         .oversubscribed = "-genv I_MPI_PIN=0"},
    [HR_MPIRUN_SLURM] = {.bound = "--threads-per-core=1 --cpu-bind=cores",
                         .spread = "--threads-per-core=1 --cpu-bind=cores -m block:cyclic",
                         .unbound = "--cpu-bind=none",
                         .oversubscribed = "--overcommit --cpu-bind=none",
                         .width = "-c @",
                         .set_width = " c cpus-per-task "},
    [HR_MPIRUN_PALS] = {.bound = "--cpu-bind depth",
                        .spread = "--cpu-bind depth",
                        .unbound = "--cpu-bind none",
                        .oversubscribed = "--cpu-bind none",
                        .width = "--depth @",
                        .set_width = " d depth "},
    [HR_MPIRUN_FLUX] = {.bound = "-o cpu-affinity=per-task",
                        .spread = "-o cpu-affinity=per-task",
                        .unbound = "-o cpu-affinity=on", /* to the job's cores as a whole */
                        .oversubscribed = "-o cpu-affinity=on",
                        .width = "-c @",
                        .set_width = " c cores-per-task "},
};

static const char SET_RANKS[] = " n np ntasks ";
static const char SET_BINDING[] = " bind-to map-by rankfile rf cpu-set cpu-list cpus-per-proc "
                                  "cpus-per-rank binding cpu-bind cpu_bind hint threads-per-core ";

static const dialect *dialect_find(const char *word)
{
    hr_mpirun_kind kind = hr_mpirun_kind_of(word);
    return kind == HR_MPIRUN_UNKNOWN ? NULL : &dialects[kind];
}

/* The launcher's own words are those before the program. */
static size_t own_words_count(const hr_trial_command *command)
{
    size_t count = command->launcher_words;
    if (!count) {
        hr_error none;
        const char *program = hr_mpirun_first_program(command->words.items, &none);
        while (command->words.items[count] && command->words.items[count] != program)
            count++;
    }
    return count;
}

/* The first of these options among them; or NULL. */
static char *const *option_find(const hr_trial_command *command, const char *options)
{
    for (size_t i = 1, count = own_words_count(command); i < count; i++) {
        const char *word = command->words.items[i], *name = word + strspn(word, "-");
        if (name != word && hr_string_listed(options, name, strcspn(name, "=0123456789")))
            return &command->words.items[i];
    }
    return NULL;
}

/* Intel MPI and Flux take the binding as a setting, and not as an option. */
static bool binding_is_given(const hr_trial_command *command, const dialect *speaks)
{
    bool given = option_find(command, SET_BINDING) != NULL;
    for (size_t i = 1, count = own_words_count(command); i < count; i++)
        given |= strstr(command->words.items[i], "I_MPI_PIN") ||
                 strstr(command->words.items[i], "cpu-affinity=");
    HR_EACH (setting, command->environment)
        given |= speaks == &dialects[HR_MPIRUN_INTEL] && hr_starts_with(setting->name, "I_MPI_PIN");
    return given;
}

int hr_trial_ranks_asked(const hr_trial_command *command)
{
    char *const *option =
        hr_mpirun_is(command->words.items) ? option_find(command, SET_RANKS) : NULL;
    const char *joined = option ? strpbrk(*option, "0123456789") : NULL;
    return option && option[1] ? (int)strtol(joined ? joined : option[1], NULL, 10) : 0;
}

static void options_add(hr_strings *words, const char *options, int threads)
{
    for (const char *at = options; *at; at += strspn(at, " ")) {
        int length = (int)strcspn(at, " ");
        HR_PUSH(*words, at[length - 1] == '@' ? hr_string_format("%.*s%d", length - 1, at, threads)
                                              : hr_string_format("%.*s", length, at));
        at += length;
    }
}

/* mpirun binds to the machine's first cores, even if `taskset` has left them out. */
static bool is_confined(void)
{
    return !getenv("SLURM_JOB_ID") && hr_affinity_count() < sysconf(_SC_NPROCESSORS_ONLN);
}

static void default_put(hr_settings *environment, const char *name, const char *value)
{
    if (!hr_settings_get(environment, name))
        hr_settings_put(environment, name, value);
}

static void openmp_set(hr_settings *environment, int threads, hr_binding binding)
{
    char *count = hr_string_format("%d", threads);
    default_put(environment, "OMP_NUM_THREADS", count);
    free(count);
    if (binding == HR_BIND_CLOSE || binding == HR_BIND_SPREAD) {
        default_put(environment, "OMP_PLACES", "cores");
        default_put(environment, "OMP_PROC_BIND", hr_binding_names[binding]);
    } else if (binding == HR_BIND_NONE && (getenv("OMP_PROC_BIND") || getenv("OMP_PLACES"))) {
        /* Else every unbound rank would put its threads on the same first cores. */
        default_put(environment, "OMP_PROC_BIND", "false");
    }
}

static const char *binding_options(const dialect *speaks, hr_binding binding)
{
    if (binding == HR_BIND_NONE)
        return speaks->unbound;
    return binding == HR_BIND_SPREAD ? speaks->spread : speaks->bound;
}

size_t hr_trial_launcher_complete(const hr_trial_plan *plan, const hr_configuration *configuration,
                                  hr_trial_command *command)
{
    const char *first = command->words.items[0];
    size_t named = hr_mpirun_words(command->words.items);
    bool is_launcher = named > 0;
    const dialect *speaks = is_launcher ? dialect_find(first) : NULL;
    bool crowded = hr_configuration_cores(configuration) > plan->available_cores;
    hr_binding binding =
        crowded || (speaks && is_confined()) ? HR_BIND_NONE : configuration->binding;
    openmp_set(&command->environment, configuration->threads, binding);

    hr_strings added = {0};
    if (is_launcher && !option_find(command, SET_RANKS))
        options_add(&added, "-n @", configuration->ranks);
    if (speaks && speaks->width && !crowded && !option_find(command, speaks->set_width))
        options_add(&added, speaks->width, configuration->threads);
    if (speaks && !binding_is_given(command, speaks))
        options_add(&added, crowded ? speaks->oversubscribed : binding_options(speaks, binding),
                    configuration->threads);
    HR_EACH (setting, command->environment) {
        if (speaks && speaks->export) {
            HR_PUSH(added, hr_string_copy(speaks->export));
            HR_PUSH(added, hr_string_copy(setting->name));
        }
    }
    hr_strings *words = &command->words;
    HR_RESERVE(*words, added.count);
    memmove(words->items + named + added.count, words->items + named,
            (words->count - named) * sizeof(char *));
    for (size_t i = 0; i < added.count; i++)
        words->items[named + i] = added.items[i];
    words->count += added.count;
    free(added.items);
    return added.count;
}

/* Slurm's CPUs are hardware threads, unless the job uses fewer of each core or the site counts only
 * cores. Then a node has as many of them as this process has cores. */
static int slurm_cpus_per_core(int cores, int siblings)
{
    const char *hint = getenv("SLURM_HINT");
    uint32_t used = hr_slurm_list_read(getenv("SLURM_THREADS_PER_CORE"), 0).of_host;
    uint32_t here = hr_slurm_list_read(getenv("SLURM_CPUS_ON_NODE"), 0).of_host;
    if (used > 0 && used < (uint32_t)siblings)
        return (int)used;
    return here == (uint32_t)cores || (hint && strcmp(hint, "nomultithread") == 0) ? 1 : siblings;
}

int hr_trial_cores_available(void)
{
    char *allowed = hr_affinity_list();
    hr_topology topology = {0};
    hr_error error;
    bool known = hr_topology_read(allowed, hr_cgroup_limits_read("").cpus, &topology, &error);
    int cores = known ? topology.cores : 1, siblings = known ? (int)topology.cpus.count / cores : 1;
    double job_cpus = hr_slurm_list_read(getenv("SLURM_JOB_CPUS_PER_NODE"), 0).total;
    int of_job =
        job_cpus < HR_MOST_CORES ? (int)job_cpus / slurm_cpus_per_core(cores, siblings) : 0;
    hr_topology_free(&topology);
    free(allowed);
    return of_job ? of_job : cores;
}
