#include "cli/answer.h"
#include "cli/cli.h"
#include "formats/machine_file.h"
#include "measure/caches.h"
#include "measure/launch.h"
#include "measure/machine_cache.h"

#include <argp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* As shells have them. */
enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

enum { OPTION_NO_COUNT = 256, OPTION_NO_TRAFFIC, OPTION_MACHINE, OPTION_JSON };

typedef struct {
    hr_launch_request request;
    const char *machine_path;
    bool no_traffic;
    hr_answer_form form;
} settings;

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    settings *chosen = state->input;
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
    case OPTION_MACHINE:
        chosen->machine_path = argument;
        return 0;
    case OPTION_JSON:
        chosen->form = HR_ANSWER_JSON;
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
    {"machine", OPTION_MACHINE, "FILE", 0, "Take the roofs from this machine file", 0},
    {"json", OPTION_JSON, NULL, 0, "Print the answer as JSON", 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .args_doc = "-- PROGRAM [ARGUMENT...]",
    .doc = "Run a program, unmodified, and tell where its time goes and how far each loop is from "
           "the machine's limits.\vThe answer goes to standard error, and the exit status is the "
           "program's.\n\nExample:  headroom run -- ./solver --steps 400",
};

static bool machine_get(const char *path, hr_machine *machine, hr_error *error)
{
    return path ? hr_machine_file_read(path, machine, error)
                : hr_machine_obtain((hr_machine_options){.progress = hr_cli_machine_progress},
                                    machine, error);
}

static int refusal_print(hr_launch_status status, const hr_error *error)
{
    int failure = hr_cli_fail(error);
    return status == HR_LAUNCH_NOT_FOUND        ? EXIT_NOT_FOUND
           : status == HR_LAUNCH_NOT_EXECUTABLE ? EXIT_NOT_EXECUTABLE
                                                : failure;
}

/* Ends by the signal that ended the program, so that a shell's loop stops at Ctrl-C. It leaves no
 * core file, which would replace the program's. */
static int signal_raise(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    return EXIT_SIGNAL_BASE + number;
}

/* In one write: stderr has no buffer, and a process that outlives the program may share it. */
static void answer_print(const char *folder, const hr_recording *recording,
                         const hr_machine *machine, hr_answer_form form)
{
    static char buffer[1 << 16];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    hr_error none; /* only a page that is asked for can fail */
    hr_cli_answer(stderr, recording, machine, (hr_answer_request){.folder = folder, .form = form},
                  &none);
    fflush(stderr);
}

int hr_cmd_run(int argc, char **argv)
{
    settings chosen = {.request.count = true, .form = HR_ANSWER_TEXT};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &chosen);
    hr_error error;
    hr_launch_status status = hr_launch_check(&chosen.request, &error);
    if (status != HR_LAUNCH_OK)
        return refusal_print(status, &error);
    hr_machine machine;
    if (!machine_get(chosen.machine_path, &machine, &error))
        return hr_cli_fail(&error);

    hr_caches_announce(chosen.no_traffic ? NULL : &machine);
    hr_recording recording;
    char *folder;
    status = hr_launch(&chosen.request, &machine, &recording, &folder, &error);
    int exit_status = recording.run.exit_status, fatal_signal = recording.run.signal;
    if (status == HR_LAUNCH_OK || status == HR_LAUNCH_UNSTORED)
        answer_print(folder, &recording, &machine, chosen.form);
    else
        exit_status = refusal_print(status, &error);
    if (status == HR_LAUNCH_UNSTORED)
        fprintf(stderr, "headroom: the recording is not finished: %s\n", error.message);
    fflush(stderr);
    free(folder);
    hr_recording_free(&recording);
    hr_machine_free(&machine);
    return fatal_signal ? signal_raise(fatal_signal) : exit_status;
}
