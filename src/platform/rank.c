#include "platform/rank.h"

#include "base/array.h"
#include "base/string_list.h"
#include "platform/slurm_list.h"
#include "wire/kinds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* mpirun comes first, as it may itself run in a step of Slurm's. */
static const struct launcher {
    const char *rank, *size, *on_host;
    const char *host_number; /* where `on_host` lists all hosts, as in "4(x2),3" */
    const char *job[3];
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     NULL,
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", NULL, {NULL}},
    {"SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_STEP_TASKS_PER_NODE",
     "SLURM_NODEID",
     {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

static bool number_read(const char *name, uint32_t *number)
{
    const char *text = name ? getenv(name) : NULL;
    char *end = NULL;
    unsigned long value = text ? strtoul(text, &end, 10) : 0;
    *number = (uint32_t)value;
    return text && end != text && value <= HR_MOST_RANKS;
}

/* The first of a process's words, in a file such as "cmdline", that starts with `prefix`; or the
 * word after that one. For free(), or NULL. */
static char *word_find(pid_t pid, const char *file, const char *prefix, bool next)
{
    char *path = hr_string_format("/proc/%d/%s", pid, file), *word = NULL;
    FILE *in = fopen(path, "re");
    free(path);
    size_t size = 0;
    bool found = false;
    while (in && !found && getdelim(&word, &size, '\0', in) > 0)
        found = hr_starts_with(word, prefix);
    found = found && (!next || getdelim(&word, &size, '\0', in) > 0);
    if (in)
        fclose(in);
    if (found)
        return word;
    free(word);
    return NULL;
}

static pid_t parent_of(pid_t pid)
{
    char *status = word_find(pid, "status", "", false);
    const char *line = status ? strstr(status, "\nPPid:") : NULL;
    pid_t parent = line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
    free(status);
    return parent;
}

/* The nearest ancestor that is not itself the rank, as a wrapper script is. */
static pid_t starter_find(const char *rank_variable)
{
    char *prefix = hr_string_format("%s=", rank_variable), *setting;
    pid_t pid = getppid();
    for (; pid > 1 && (setting = word_find(pid, "environ", prefix, false)); pid = parent_of(pid))
        free(setting);
    free(prefix);
    return pid;
}

static uint32_t hash_add(uint32_t hash, const char *text)
{
    return text ? (uint32_t)crc32_z(hash, (const Bytef *)text, strlen(text) + 1) : hash;
}

/* MPICH's launcher sets no name for the job, but tells its process on each host one address. */
static uint32_t job_hash(const struct launcher *launcher, const hr_rank *rank)
{
    char *address = word_find(rank->starter, "cmdline", "--control-port", true);
    uint32_t hash = hash_add(rank->size, launcher->job[0] ? NULL : address);
    for (const char *const *name = launcher->job; *name; name++)
        hash = hash_add(hash, getenv(*name));
    free(address);
    return hash;
}

bool hr_rank_find(hr_rank *rank)
{
    for (const struct launcher *l = launchers; l < launchers + HR_LENGTH(launchers); l++) {
        uint32_t host;
        if (!number_read(l->rank, &rank->rank) || !number_read(l->size, &rank->size) ||
            !number_read(l->on_host, &rank->on_host) || rank->rank >= rank->size)
            continue;
        if (l->host_number && getenv("SLURM_PTY_PORT")) /* an interactive shell */
            continue;
        const char *list = getenv(l->on_host);
        if (list && number_read(l->host_number, &host))
            rank->on_host = hr_slurm_list_read(list, host).of_host;
        rank->starter = starter_find(l->rank);
        rank->job = job_hash(l, rank);
        return true;
    }
    return false;
}
