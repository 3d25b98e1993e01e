#include "platform/rank.h"

#include "base/array.h"
#include "base/string_list.h"
#include "platform/batch.h"
#include "platform/slurm_list.h"
#include "wire/kinds.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* 0 if there is none. */
static bool number_read(const char *name, uint32_t *number)
{
    const char *text = name ? getenv(name) : NULL;
    char *end = NULL;
    unsigned long value = text ? strtoul(text, &end, 10) : 0;
    bool valid = text && end != text && value <= HR_MOST_RANKS;
    *number = valid ? (uint32_t)value : 0;
    return valid;
}

/* With PMIx, PALS tells the job's size only in the file that it writes for Cray's libraries. All
 * its versions start so. */
static bool pals_complete(hr_rank *rank)
{
    struct {
        int version;
        size_t file_bytes;
        struct {
            size_t item_bytes, offset;
            int count;
        } profiles, commands, ranks;
    } header;
    const char *path = getenv("PALS_APINFO");
    int fd = path && !rank->size ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return true;
    if (read(fd, &header, sizeof header) == sizeof header && header.ranks.count > 0 &&
        header.ranks.count <= HR_MOST_RANKS)
        rank->size = (uint32_t)header.ranks.count;
    close(fd);
    return true;
}

/* Flux tells no host's number of ranks. They are taken to be spread evenly. */
static bool flux_complete(hr_rank *rank)
{
    uint32_t hosts;
    if (!number_read("FLUX_JOB_NNODES", &hosts) || !hosts)
        return false;
    rank->on_host = (rank->size + hosts - 1) / hosts;
    rank->on_host_is_estimate = hosts > 1;
    return true;
}

/* The shell of `srun --pty` is a task of a step, but what is typed into it is no rank. The steps
 * that it starts inherit SLURM_PTY_PORT, and not its terminal. */
static bool slurm_complete(hr_rank *rank)
{
    uint32_t host;
    if (number_read("SLURM_NODEID", &host))
        rank->on_host = hr_slurm_list_read(getenv("SLURM_STEP_TASKS_PER_NODE"), host).of_host;
    return !getenv("SLURM_PTY_PORT") || rank->starter == getppid() || !hr_terminal_is_here();
}

/* Each may itself run in a job of one that comes later. */
static const struct launcher {
    const char *rank, *size, *on_host;
    const char *job[4];
    bool has_address;                /* see job_hash() */
    bool (*complete)(hr_rank *rank); /* adds what those do not tell; false if this is no rank */
} launchers[] = {
    {.rank = "OMPI_COMM_WORLD_RANK",
     .size = "OMPI_COMM_WORLD_SIZE",
     .on_host = "OMPI_COMM_WORLD_LOCAL_SIZE",
     .job = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {.rank = "PMI_RANK",
     .size = "PMI_SIZE",
     .on_host = "MPI_LOCALNRANKS",
     .job = {"I_MPI_HYDRA_UUID"},
     .has_address = true},
    {.rank = "FLUX_TASK_RANK",
     .size = "FLUX_JOB_SIZE",
     .job = {"FLUX_JOB_ID", "FLUX_ENCLOSING_ID"},
     .complete = flux_complete},
    {.rank = "PALS_RANKID",
     .size = "PMI_SIZE",
     .on_host = "PALS_LOCAL_SIZE",
     .job = {"PALS_APID", "SLURM_RESTART_COUNT"},
     .complete = pals_complete},
    {.rank = "SLURM_PROCID",
     .size = "SLURM_STEP_NUM_TASKS",
     .on_host = "SLURM_STEP_TASKS_PER_NODE",
     .job = {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
     .complete = slurm_complete},
};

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
    uint32_t hash = hash_add(rank->size, launcher->has_address ? address : NULL);
    for (const char *const *name = launcher->job; *name; name++)
        hash = hash_add(hash, getenv(*name));
    free(address);
    return hash;
}

bool hr_rank_find(hr_rank *rank)
{
    for (const struct launcher *l = launchers; l < launchers + HR_LENGTH(launchers); l++) {
        *rank = (hr_rank){0};
        if (!number_read(l->rank, &rank->rank))
            continue;
        number_read(l->size, &rank->size);
        number_read(l->on_host, &rank->on_host);
        rank->starter = starter_find(l->rank);
        if ((l->complete && !l->complete(rank)) || rank->rank >= rank->size || !rank->on_host)
            continue;
        rank->job = job_hash(l, rank);
        return true;
    }
    return false;
}
