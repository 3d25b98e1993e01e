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
    const char *files; /* what the launcher's name leads to, through any links */
    /* Options, in which @ is the number of threads. */
    const char *bound, *spread, *unbound, *oversubscribed;
    const char *width;  /* gives a rank its cores, whatever the binding; or NULL */
    const char *export; /* passes a variable to other hosts, unless all go anyway */
} dialect;

static const dialect dialects[] = {
    {" orterun prterun prte ", "--map-by slot:PE=@ --bind-to core",
     "--map-by socket:PE=@ --bind-to core", "--bind-to none", "--oversubscribe --bind-to none",
     NULL, "-x"},
    {" mpiexec.hydra ", "-bind-to core:@", "-bind-to core:@ -map-by socket", "-bind-to none",
     "-bind-to none", NULL, NULL},
    {" srun ", "--threads-per-core=1 --cpu-bind=cores",
     "--threads-per-core=1 --cpu-bind=cores -m block:cyclic", "--cpu-bind=none",
     "--overcommit --cpu-bind=none", "-c @", NULL},
};

static const char SET_RANKS[] = " n np ntasks ";
static const char SET_BINDING[] = " bind-to map-by rankfile rf cpu-set cpu-list cpus-per-proc "
                                  "cpus-per-rank binding cpu-bind cpu_bind hint threads-per-core ";

static const dialect *dialect_find(const char *word)
{
    char *path;
    hr_program_find(word, &path);
    char *real = path ? realpath(path, NULL) : NULL;
    const char *name = basename(real ? real : word);
    /* Open MPI 5's mpirun is a program of its own, which lies beside ompi_info. */
    char *mark =
        hr_string_format("%.*s/ompi_info", real ? (int)(name - real) : 0, real ? real : "");
    const dialect *found =
        access(mark, X_OK) == 0 && strncmp(name, "mpirun", 6) == 0 ? dialects : NULL;
    for (size_t i = 0; i < HR_LENGTH(dialects); i++)
        if (hr_string_listed(dialects[i].files, name, strlen(name)) ||
            hr_string_listed(dialects[i].files, basename(word), strlen(basename(word))))
            found = &dialects[i];
    free(mark);
    free(real);
    free(path);
    return found;
}

/* The first of these options among the launcher's own words, those before the program; or NULL. */
static char *const *option_find(const hr_trial_command *command, const char *options)
{
    size_t count = command->launcher_words;
    if (!count) {
        hr_error none;
        const char *program = hr_mpirun_first_program(command->words.items, &none);
        while (command->words.items[count] && command->words.items[count] != program)
            count++;
    }
    for (size_t i = 1; i < count; i++) {
        const char *word = command->words.items[i], *name = word + strspn(word, "-");
        if (name != word && hr_string_listed(options, name, strcspn(name, "=0123456789")))
            return &command->words.items[i];
    }
    return NULL;
}

int hr_trial_ranks_asked(const hr_trial_command *command)
{
    char *const *option =
        hr_mpirun_is(command->words.items[0]) ? option_find(command, SET_RANKS) : NULL;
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
    bool is_launcher = hr_mpirun_is(first);
    const dialect *speaks = is_launcher ? dialect_find(first) : NULL;
    bool crowded = hr_configuration_cores(configuration) > plan->available_cores;
    hr_binding binding =
        crowded || (speaks && is_confined()) ? HR_BIND_NONE : configuration->binding;
    openmp_set(&command->environment, configuration->threads, binding);

    hr_strings added = {0};
    if (is_launcher && !option_find(command, SET_RANKS))
        options_add(&added, "-n @", configuration->ranks);
    if (speaks && speaks->width && !crowded && !option_find(command, " c cpus-per-task "))
        options_add(&added, speaks->width, configuration->threads);
    if (speaks && !option_find(command, SET_BINDING))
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
    memmove(words->items + 1 + added.count, words->items + 1, (words->count - 1) * sizeof(char *));
    for (size_t i = 0; i < added.count; i++)
        words->items[1 + i] = added.items[i];
    words->count += added.count;
    free(added.items);
    return added.count;
}

int hr_trial_cores_available(void)
{
    char *allowed = hr_affinity_list();
    hr_topology topology = {0};
    hr_error error;
    bool known = hr_topology_read(allowed, hr_cgroup_limits_read("").cpus, &topology, &error);
    int cores = known ? topology.cores : 1, siblings = known ? (int)topology.cpus.count / cores : 1;
    double job_cpus = hr_slurm_list_read(getenv("SLURM_JOB_CPUS_PER_NODE"), 0).total;
    int of_job = job_cpus < HR_MOST_CORES ? (int)job_cpus / siblings : 0;
    hr_topology_free(&topology);
    free(allowed);
    return of_job ? of_job : cores;
}
