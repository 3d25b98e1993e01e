#include "platform/batch.h"

#include "base/string_list.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A job is known by the first variable. Grid Engine's id has too common a name for that. */
static const struct {
    const char *mark, *id;
} systems[] = {{"SLURM_JOB_ID", "SLURM_JOB_ID"},
               {"PBS_JOBID", "PBS_JOBID"},
               {"LSB_JOBID", "LSB_JOBID"},
               {"SGE_STDOUT_PATH", "JOB_ID"},
               {"FLUX_ENCLOSING_ID", "FLUX_ENCLOSING_ID"},
               {"FLUX_JOB_ID", "FLUX_JOB_ID"}};

static const char *id_variable(void)
{
    for (size_t i = 0; i < HR_LENGTH(systems); i++) {
        const char *value = getenv(systems[i].mark);
        if (value && *value)
            return systems[i].id;
    }
    return NULL;
}

bool hr_batch_job_is_here(void)
{
    return id_variable() != NULL;
}

const char *hr_batch_job_id(void)
{
    const char *variable = id_variable();
    return variable ? getenv(variable) : NULL;
}

char **hr_batch_environment_outside(void)
{
    static const char of_jobs[] =
        "SLURM* PBS_* LSB_* SGE_* PE_HOSTFILE FLUX_* PALS_* PMI_* PMIX_* PRTE_* HYDRA_* MPI_LOCAL* "
        "OMPI_COMM_WORLD_* OMPI_UNIVERSE_SIZE OMPI_MCA_ess* OMPI_MCA_orte_* OMPI_MCA_plm* "
        "OMPI_MCA_ras* OMPI_MCA_pmix*";
    static const char of_sites[] =
        "SLURM_CONF* SLURM_CLUSTERS SLURM_JWT SLURM_MPI_TYPE PMIX_MCA_* PMIX_INSTALL_PREFIX";
    bool is_inside = hr_batch_job_is_here() || getenv("PMI_RANK") || getenv("PMIX_RANK");
    HR_ARRAY(char *) settings = {0};
    for (char **setting = environ; *setting; setting++) {
        size_t length = strcspn(*setting, "=");
        if (!is_inside || !hr_string_listed(of_jobs, *setting, length) ||
            hr_string_listed(of_sites, *setting, length))
            HR_PUSH(settings, *setting);
    }
    HR_PUSH(settings, NULL);
    return settings.items;
}

bool hr_terminal_is_here(void)
{
    int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}
