#include "base/file.h"
#include "base/options/options.h"
#include "cli/cli.h"
#include "machine/files/machine_file.h"
#include "machine/files/names.h"
#include "machine/probe/cache.h"
#include "machine/probe/job.h"
#include "machine/view/html.h"
#include "machine/view/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    bool json, fresh, full, list;
    const char *output, *file, *page, *folder;
    hr_mpi_library mpi; /* HR_MPI_LIBRARIES leaves it to the launcher */
} request;

static void request_check(const hr_option_use *use)
{
    const request *asked = use->input;
    if (asked->fresh && asked->file)
        hr_option_refuse(use, "--fresh measures this machine, so it cannot go with --machine");
    if (hr_options_given(use, "folder mpi") && (!asked->full || asked->file))
        hr_option_refuse(use, "--folder and --mpi go with --full, and not with --machine");
}

#define INTO(member) HR_INTO(request, member)

static const hr_option options[] = {
    {"json", NULL, "Print the machine file, which is JSON", HR_FLAG, INTO(json)},
    {"output", "FILE", "Also write the machine file to FILE", HR_TEXT, INTO(output), .letter = 'o'},
    {"html", "FILE", "Also draw the roofs and curves, as a page in FILE", HR_TEXT, INTO(page)},
    {"fresh", NULL, "Measure again, even if there is a cached result", HR_FLAG, INTO(fresh)},
    {"machine", "FILE", "Only show this file or shipped machine", HR_TEXT, INTO(file)},
    {"list", NULL, "Name the machines that come with Headroom", HR_FLAG, INTO(list)},
    {"full", NULL, "Add OpenMP, cores, NUMA, messages, files and GPUs (10 s)", HR_FLAG, INTO(full),
     .group = 1},
    {"folder", "DIR", "With --full, time files in DIR (default: here)", HR_TEXT, INTO(folder),
     .group = 2},
    {"mpi", "NAME", "With --full, the launcher's MPI: openmpi or mpich",
     HR_CHOICE(hr_mpi_library_names, HR_MPI_LIBRARIES), INTO(mpi)},
    {0},
};

static const hr_option_table table = {
    .rows = options,
    .check = request_check,
    .doc = "What can this computer do? Measures the peak FLOP/s, bandwidths and latencies of the "
           "allowed CPUs in about four seconds, and caches them.\v"
           "Example:  taskset -c 0-3 headroom machine -o four_cores.json\n"
           "Between nodes:  srun -N 2 -n 4 headroom machine --full -o cluster.json"};

static bool page_write(const char *path, const hr_machine *machine, hr_error *error)
{
    hr_draft draft;
    if (!hr_draft_open(&draft, path, error))
        return false;
    hr_machine_write_html(draft.out, machine);
    return hr_draft_keep(&draft, error);
}

static int machine_answer(const request *asked, const hr_message_times *job_times)
{
    hr_machine_options obtaining = {.fresh = asked->fresh,
                                    .retry_disturbed = true,
                                    .of_this_host = true,
                                    .full = asked->full,
                                    .file_folder = asked->folder,
                                    .job_times = job_times,
                                    .progress = hr_cli_machine_progress};
    hr_machine machine;
    hr_error error;
    if (asked->file ? !hr_machine_load(asked->file, &machine, &error)
                    : !hr_machine_obtain(obtaining, &machine, &error))
        return hr_cli_fail(&error);
    char *text = hr_machine_to_text(&machine);
    bool ok = !asked->output || hr_file_replace(asked->output, text, strlen(text), &error);
    ok = ok && (!asked->page || page_write(asked->page, &machine, &error));
    if (ok && asked->json)
        fputs(text, stdout);
    else if (ok)
        hr_machine_print(stdout, &machine, asked->full || asked->file);
    if (machine.disturbed && !asked->file)
        fputs("headroom: other work disturbed the measurement; run this again when the machine is "
              "quiet\n",
              stderr);
    free(text);
    hr_machine_free(&machine);
    return ok ? 0 : hr_cli_fail(&error);
}

static int shipped_list(bool json)
{
    hr_named_machines machines;
    hr_error error;
    bool ok = hr_machines_shipped(&machines, &error);
    if (ok && json)
        hr_machines_write_json(stdout, machines);
    else if (ok)
        hr_machines_print(stdout, machines);
    hr_named_machines_free(&machines);
    return ok ? 0 : hr_cli_fail(&error);
}

/* Under a launcher all ranks time messages, and then rank 0 goes on alone. */
int hr_cmd_machine(int argc, char **argv)
{
    request asked = {.mpi = HR_MPI_LIBRARIES};
    hr_options_parse(&table, argc, argv, &asked);
    if (asked.list)
        return shipped_list(asked.json);
    int rank;
    hr_mpi_library mpi;
    if (!asked.full || asked.file || !hr_probe_job_find(&rank, &mpi))
        return machine_answer(&asked, NULL);
    hr_message_times times = {0};
    hr_error error;
    int status = 0;
    if (!hr_probe_job_run(asked.mpi < HR_MPI_LIBRARIES ? asked.mpi : mpi, &times, &error))
        status = hr_cli_fail(&error);
    else if (rank == 0)
        status = machine_answer(&asked, &times);
    free(times.items);
    return status;
}
