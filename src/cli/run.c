#include "launch/run.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "profile/view/answer.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPTION_NO_COUNT = 256,
    OPTION_NO_TRAFFIC,
    OPTION_EVENTS,
    OPTION_MACHINE,
    OPTION_JSON,
    OPTION_TRACE,
    OPTION_JOB
};

enum { MOST_TRACE_MB = 4000 }; /* a thread's events are one chunk */

typedef struct {
    hr_run_settings settings;
    hr_answer_form form;
} request;

static void trace_budget_set(int megabytes)
{
    char *bytes = hr_string_format("%lu", (unsigned long)megabytes << 20);
    setenv(HR_ENV_TRACE_BUDGET, bytes, 1);
    free(bytes);
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    hr_run_settings *chosen = &asked->settings;
    switch (key) {
    case 'o':
        if (!*argument)
            argp_error(state, "the name of the folder is empty");
        chosen->request.folder = argument;
        return 0;
    case OPTION_NO_COUNT:
        chosen->request.count = false;
        return 0;
    case OPTION_NO_TRAFFIC:
        chosen->no_traffic = true;
        return 0;
    case OPTION_EVENTS:
        chosen->events = argument;
        return 0;
    case OPTION_MACHINE:
        chosen->machine_path = argument;
        return 0;
    case OPTION_JSON:
        asked->form = HR_ANSWER_JSON;
        return 0;
    case OPTION_TRACE:
        trace_budget_set(hr_cli_whole(argument, "--trace-mb", 0, MOST_TRACE_MB, state));
        return 0;
    case OPTION_JOB:
        chosen->job = argument;
        return 0;
    case ARGP_KEY_ARG: /* all that follows is the program's, options too */
        chosen->request.command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the program to run, as in: headroom run -- ./solver");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"output", 'o', "DIR", 0, "Record into DIR, new or empty (default: PROGRAM.headroom)", 0},
    {"no-count", OPTION_NO_COUNT, NULL, 0, "Sample time only; count no FLOPs or bytes", 0},
    {"no-traffic", OPTION_NO_TRAFFIC, NULL, 0, "Count, but do not simulate the caches", 0},
    {"events", OPTION_EVENTS, "LIST", 0,
     "Read these counters: PAPI presets, native events, cycles, ref-cycles, instructions, "
     "cache-references, cache-misses, branches, branch-misses, task-clock, page-faults, "
     "minor-faults, major-faults, context-switches; or none",
     0},
    {"machine", OPTION_MACHINE, "FILE", 0, "Take the roofs from this file or shipped machine", 0},
    {"json", OPTION_JSON, NULL, 0, "Print the answer as JSON", 0},
    {"trace-mb", OPTION_TRACE, "N", 0,
     "Keep N MiB of MPI and OpenMP events a rank, or a run without MPI (default: 64)", 0},
    {"job", OPTION_JOB, "DIR", OPTION_HIDDEN, NULL, 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .args_doc = "-- PROGRAM [ARGUMENT...]",
    .doc = "Run a program, unmodified, and tell where its time goes and how far each loop is from "
           "the machine's limits.\vThe answer goes to standard error, and the exit status is the "
           "program's.\n\nExample:  headroom run -- ./solver --steps 400\n"
           "          headroom run -- mpirun -n 4 ./solver\n"
           "          srun -n 4 headroom run -- ./solver",
};

/* In one write: stderr has no buffer, and a process that outlives the program may share it. */
static void answer(void *context, const char *folder, const hr_recording *recording,
                   const hr_machine *machine, const hr_error *unstored)
{
    const request *asked = context;
    static char buffer[1 << 16];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    hr_error none; /* only a page that is asked for can fail */
    hr_answer_write(stderr, recording, machine,
                    (hr_answer_request){.folder = folder, .form = asked->form}, &none);
    if (unstored)
        hr_cli_tell("the recording is not finished: %s", unstored->message);
    fflush(stderr);
}

int hr_cmd_run(int argc, char **argv)
{
    request asked = {.settings.request.count = true, .form = HR_ANSWER_TEXT};
    hr_cli_parse(&parser, argc, argv, ARGP_IN_ORDER, &asked);
    asked.settings.options = argv + 1;
    asked.settings.listener = (hr_run_listener){.fail = hr_cli_fail,
                                                .tell = hr_cli_tell,
                                                .machine_progress = hr_cli_machine_progress,
                                                .answer = answer,
                                                .context = &asked};
    return hr_cli_end(hr_run_record(&asked.settings));
}
