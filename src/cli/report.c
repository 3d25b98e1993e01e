#include "cli/cli.h"
#include "cli/options.h"
#include "launch/open.h"
#include "platform/module.h"
#include "profile/parallel/run/shared_replay.h"
#include "profile/view/answer.h"
#include "profile/view/otf2/otf2_trace.h"

#include <sys/stat.h>

/* The option for a form is OPTION_FORM plus the form. */
enum { OPTION_TOP = 256, OPTION_HTML, OPTION_OTF2, OPTION_FORM = 512 };

static const struct argp_option options[] = {
    {"json", OPTION_FORM + HR_ANSWER_JSON, NULL, 0, "Every function and loop, as JSON", 0},
    {"csv", OPTION_FORM + HR_ANSWER_CSV, NULL, 0, "Every function and loop, as CSV", 0},
    {"calls", OPTION_FORM + HR_ANSWER_CALLS, NULL, 0, "Callers, callees and allocation, as text",
     0},
    {"dot", OPTION_FORM + HR_ANSWER_DOT, NULL, 0, "The call graph, for Graphviz", 0},
    {"folded", OPTION_FORM + HR_ANSWER_FOLDED, NULL, 0, "Call paths, for flame graph tools", 0},
    {"html", OPTION_HTML, "FILE", 0, "Also write the page, with charts and source, to FILE", 0},
    {"otf2", OPTION_OTF2, "DIR", 0, "Also write the MPI and OpenMP events as an OTF2 trace", 0},
    {"top", OPTION_TOP, "N", 0, "Only the N hottest rows, or functions", 0},
    {0},
};

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    hr_answer_request *asked = state->input;
    if (key > OPTION_FORM && key < OPTION_FORM + HR_ANSWER_FORMS) {
        hr_answer_form form = (hr_answer_form)(key - OPTION_FORM);
        if (asked->form != HR_ANSWER_TEXT && asked->form != form)
            argp_error(state, "choose one of --json, --csv, --calls, --dot and --folded");
        asked->form = form;
        return 0;
    }
    switch (key) {
    case OPTION_HTML:
        asked->page = argument;
        return 0;
    case OPTION_OTF2:
        asked->otf2 = argument;
        return 0;
    case OPTION_TOP:
        asked->top = hr_cli_top(argument, state);
        return 0;
    case ARGP_KEY_ARG:
        if (asked->folder)
            argp_error(state, "give one recording");
        asked->folder = argument;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "give the folder that `headroom run` wrote");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .args_doc = "DIR",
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
    hr_cli_parse(&parser, argc, argv, 0, &asked);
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
