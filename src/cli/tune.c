#include "cli/cli.h"
#include "cli/options.h"
#include "cli/trial_options.h"
#include "tune/run/command.h"
#include "tune/view/report.h"

#include <unistd.h>

enum {
    OPTION_LIVE = 256,
    OPTION_DYNAMIC,
    OPTION_KEEP_THREADS,
    OPTION_BUDGET,
    OPTION_PAIRS,
    OPTION_JSON,
    OPTION_JOB
};

enum { DEFAULT_PAIRS = 6, MOST_PAIRS = 1000 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "The search:", 1},
    {"budget", OPTION_BUDGET, "TIME", 0, "Stop searching after 90 (seconds), 5m or 2h, and confirm",
     1},
    {"pairs", OPTION_PAIRS, "N", 0, "Confirm with up to N pairs of fresh runs (default: 6)", 1},
    {NULL, 0, NULL, 0, "Within one run:", 2},
    {"live", OPTION_LIVE, NULL, 0, "Tune each OpenMP region's threads and run-time schedule", 2},
    {"keep-threads", OPTION_KEEP_THREADS, NULL, 0, "Tune only the schedules", 2},
    {"dynamic", OPTION_DYNAMIC, NULL, 0,
     "The program is right with any size of team, even where it uses thread numbers", 2},
    {NULL, 0, NULL, 0, "Output:", 30},
    {"json", OPTION_JSON, NULL, 0, "Print the answer as JSON", 30},
    {"output", 'o', "PATH", 0,
     "With --live, write the answer to this file. With --template, keep the chosen input in this "
     "folder (default: PROGRAM.tuned)",
     30},
    {"job", OPTION_JOB, "DIR", OPTION_HIDDEN, NULL, 0},
    {0},
};

static bool has_search_options(const hr_tune_settings *chosen)
{
    const hr_trial_options *trials = &chosen->trials;
    const hr_trial_space *space = &trials->space;
    const hr_trial_plan *plan = &trials->plan;
    return space->ranks.count || space->threads.count || space->cores.count ||
           space->parameters.count || space->environment.count || trials->binding_given ||
           trials->launcher_given || trials->max_cores_given || plan->input_template ||
           plan->standard_input || plan->timer || plan->limit_s > 0 || chosen->budget_s > 0 ||
           chosen->pairs;
}

static void options_check(const hr_tune_settings *chosen, const struct argp_state *state)
{
    if (!chosen->trials.plan.command)
        argp_error(state, "name the program to tune, as in: headroom tune -- ./solver");
    if (chosen->is_live && has_search_options(chosen))
        argp_error(state,
                   "--live runs the command once, as it is typed; leave out the search's options");
    if (!chosen->is_live && (chosen->mode != HR_TUNE_CAREFUL || chosen->job))
        argp_error(state, "--dynamic and --keep-threads need --live");
    if (!chosen->is_live && chosen->output && !chosen->trials.plan.input_template)
        argp_error(
            state,
            "--output needs --live or --template; the search's answer goes to standard output");
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    hr_tune_settings *chosen = state->input;
    switch (key) {
    case OPTION_LIVE:
        chosen->is_live = true;
        chosen->trials.plan.available_cores = 1; /* counting them would delay the program */
        break;
    case OPTION_DYNAMIC:
    case OPTION_KEEP_THREADS:
        if (chosen->mode != HR_TUNE_CAREFUL)
            argp_error(state, "give one of --dynamic and --keep-threads");
        chosen->mode = key == OPTION_DYNAMIC ? HR_TUNE_DYNAMIC : HR_TUNE_SCHEDULES;
        break;
    case OPTION_BUDGET:
        chosen->budget_s = hr_cli_duration_s(argument, "--budget", false, state);
        break;
    case OPTION_PAIRS:
        chosen->pairs = hr_cli_whole(argument, "--pairs", 2, MOST_PAIRS, state);
        break;
    case OPTION_JSON:
        chosen->is_json = true;
        break;
    case 'o':
        if (!*argument)
            argp_error(state, "the name for --output is empty");
        chosen->output = argument;
        break;
    case OPTION_JOB:
        chosen->job = argument;
        break;
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &chosen->trials;
        break;
    case ARGP_KEY_END:
        options_check(chosen, state);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .children = (const struct argp_child[]){{&hr_trial_argp, 0, NULL, 0}, {0}},
    .args_doc = "-- PROGRAM [ARGUMENT...]",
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
    hr_tune_settings chosen = {.out = stdout, .log = stderr, .progress = progress_tell};
    hr_cli_parse(&parser, argc, argv, ARGP_IN_ORDER, &chosen);
    chosen.pairs = chosen.pairs ? chosen.pairs : DEFAULT_PAIRS;
    hr_ending ending;
    hr_error error;
    if (!(chosen.is_live ? hr_tune_live : hr_tune_search)(&chosen, &ending, &error))
        hr_cli_fail(&error);
    hr_trial_space_free(&chosen.trials.space);
    return hr_cli_end(ending);
}
