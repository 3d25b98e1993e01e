#include "cli/cli.h"
#include "cli/trial_options.h"
#include "tune/run/command.h"
#include "tune/view/report.h"

#include <math.h>
#include <unistd.h>

enum { DEFAULT_PAIRS = 6, MOST_PAIRS = 1000 };

static void live_read(const hr_option_use *use)
{
    hr_tune_settings *chosen = use->input;
    chosen->is_live = true;
    chosen->trials.plan.available_cores = 1; /* counting them would delay the program */
}

static void options_check(const hr_option_use *use)
{
    const hr_tune_settings *chosen = use->input;
    if (!chosen->trials.plan.command)
        hr_option_refuse(use, "name the program to tune, as in: headroom tune -- ./solver");
    if (chosen->is_live && hr_options_given(use, HR_TRIAL_OPTIONS " timeout budget pairs"))
        hr_option_refuse(
            use, "--live runs the command once, as it is typed; leave out the search's options");
    if (!chosen->is_live && (chosen->mode != HR_TUNE_CAREFUL || chosen->job))
        hr_option_refuse(use, "--dynamic and --keep-threads need --live");
    if (!chosen->is_live && chosen->output && !chosen->trials.plan.input_template)
        hr_option_refuse(
            use,
            "--output needs --live or --template; the search's answer goes to standard output");
}

#define INTO(member) HR_INTO(hr_tune_settings, member)

static const hr_option options[] = {
    {.doc = "The search:", .group = 1},
    {"budget", "TIME", "Stop searching after 90 (seconds), 5m or 2h, and confirm",
     HR_TIME(INFINITY), INTO(budget_s)},
    {"pairs", "N", "Confirm with up to N pairs of fresh runs (default: 6)", HR_WHOLE(2, MOST_PAIRS),
     INTO(pairs)},
    {.doc = "Within one run:", .group = 2},
    {"live", NULL, "Tune each OpenMP region's threads and run-time schedule", .read = live_read},
    {"keep-threads", NULL, "Tune only the schedules", HR_ONE_OF(HR_TUNE_SCHEDULES), INTO(mode)},
    {"dynamic", NULL,
     "The program is right with any size of team, even where it uses thread numbers",
     HR_ONE_OF(HR_TUNE_DYNAMIC), INTO(mode)},
    {.doc = "Output:", .group = 30},
    {"json", NULL, "Print the answer as JSON", HR_FLAG, INTO(is_json)},
    {"output", "PATH",
     "With --live, write the answer to this file. With --template, keep the chosen input in this "
     "folder (default: PROGRAM.tuned)",
     HR_FILLED_TEXT, INTO(output), .letter = 'o'},
    {"job", "DIR", NULL, HR_TEXT, INTO(job)},
    {0},
};

static const hr_option_table table = {
    .rows = options,
    .shared = &hr_trial_option_table,
    .check = options_check,
    .usage = "-- PROGRAM [ARGUMENT...]",
    .doc = "Which ranks, threads, binding, OMP_SCHEDULE and values of your own parameters are "
           "fastest? Fresh runs confirm the gain.\vThe search runs the command many "
           "times, and stops slow runs early: give it a short input. With --live the command runs "
           "once, the answer goes to standard error, and the exit status is the program's.\n\n"
           "Example:  headroom tune -- ./solver --steps 20\n"
           "          headroom tune --param tile=8,16,32 -- mpirun ./solver -t {tile}\n"
           "          headroom tune --live -- ./solver --steps 4000",
};

static void progress_tell(const hr_tune_study *study, size_t candidate, hr_search_stage stage,
                          hr_search_timing timing)
{
    bool is_terminal = isatty(STDERR_FILENO);
    fputs(is_terminal ? "\r\033[K" : "", stderr);
    hr_tune_run_print(stderr, study, candidate, stage, timing, is_terminal ? 78 : SIZE_MAX);
    fputs(is_terminal ? "" : "\n", stderr);
}

int hr_cmd_tune(int argc, char **argv)
{
    hr_tune_settings chosen = {
        .pairs = DEFAULT_PAIRS, .out = stdout, .log = stderr, .progress = progress_tell};
    hr_option_table bound = table;
    bound.shared_input = &chosen.trials;
    hr_options_parse(&bound, argc, argv, &chosen);
    hr_ending ending;
    hr_error error;
    if (!(chosen.is_live ? hr_tune_live : hr_tune_search)(&chosen, &ending, &error))
        hr_cli_fail(&error);
    hr_trial_space_free(&chosen.trials.space);
    return hr_cli_end(ending);
}
