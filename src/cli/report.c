#include "base/options/options.h"
#include "cli/cli.h"
#include "launch/open.h"
#include "platform/module.h"
#include "profile/parallel/run/shared_replay.h"
#include "profile/view/answer.h"
#include "profile/view/otf2/otf2_trace.h"

#include <limits.h>
#include <sys/stat.h>

static void request_check(const hr_option_use *use)
{
    if (!((const hr_answer_request *)use->input)->folder)
        hr_option_refuse(use, "give the folder that `headroom run` wrote");
}

#define INTO(member) HR_INTO(hr_answer_request, member)

static const hr_option options[] = {
    {"json", NULL, "Every function and loop, as JSON", HR_ONE_OF(HR_ANSWER_JSON), INTO(form)},
    {"csv", NULL, "Every function and loop, as CSV", HR_ONE_OF(HR_ANSWER_CSV), INTO(form)},
    {"calls", NULL, "Callers, callees and allocation, as text", HR_ONE_OF(HR_ANSWER_CALLS),
     INTO(form)},
    {"dot", NULL, "The call graph, for Graphviz", HR_ONE_OF(HR_ANSWER_DOT), INTO(form)},
    {"folded", NULL, "Call paths, for flame graph tools", HR_ONE_OF(HR_ANSWER_FOLDED), INTO(form)},
    {"html", "FILE", "Also write the page, with charts and source, to FILE", HR_TEXT, INTO(page)},
    {"otf2", "DIR", "Also write the MPI and OpenMP events as an OTF2 trace", HR_TEXT, INTO(otf2)},
    {"top", "N", "Only the N hottest rows, or functions", HR_WHOLE(1, INT_MAX), INTO(top)},
    {0},
};

static const hr_option_table table = {
    .rows = options,
    .operands = {HR_ONE_OPERAND("give one recording"), INTO(folder)},
    .check = request_check,
    .usage = "DIR",
    .doc = "Where did the time go, and how far is each loop from its ceiling? Prints the answer of "
           "`headroom run` again, from its recording. Under mpirun, the processes share the work "
           "on a large MPI run.\v"
           "Example:  headroom report --top 20 solver.headroom"};

static bool otf2_export(const char *folder, hr_recording *recording, hr_replayed *replayed,
                        hr_error *error)
{
    if (!recording->trace.processes.count)
        return hr_fail(error, "--otf2: this recording has no events, as the program used neither "
                              "MPI nor OpenMP");
    hr_otf2_writer *write = (hr_otf2_writer *)hr_module_load("otf2", "hr_otf2_write", error);
    if (write && !recording->trace.replayed) {
        *replayed = hr_replay_here(recording, &hr_ideal_network, 0);
        recording->trace.replayed = replayed;
    }
    mode_t mask = umask(S_IRWXG | S_IRWXO); /* the library creates the files */
    bool ok = write && write(folder, recording, replayed, error);
    umask(mask);
    return ok;
}

int hr_cmd_report(int argc, char **argv)
{
    hr_answer_request asked = {.form = HR_ANSWER_TEXT};
    hr_options_parse(&table, argc, argv, &asked);
    hr_recording recording = {0};
    hr_machine machine;
    hr_error error;
    bool opened = hr_recording_open(asked.folder, &recording, &machine, &error), ok = opened;
    hr_replayed replayed;
    bool answers = hr_replay_share(opened ? &recording : NULL, &replayed);
    if (opened && answers)
        ok = (!asked.otf2 || otf2_export(asked.otf2, &recording, &replayed, &error)) &&
             hr_answer_write(stdout, &recording, &machine, asked, &error);
    hr_replayed_free(&replayed);
    hr_recording_free(&recording);
    if (opened)
        hr_machine_free(&machine);
    return ok || !answers ? 0 : hr_cli_fail(&error);
}
