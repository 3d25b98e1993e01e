#include "cli/cli.h"
#include "cli/trial_options.h"
#include "scale/run/command.h"
#include "scale/view/progress.h"
#include "scale/view/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OPTION_FROM = 256,
    OPTION_RESUME,
    OPTION_REPORT,
    OPTION_REPEATS,
    OPTION_NO_RECORD,
    OPTION_RETRY,
    OPTION_DRY_RUN,
    OPTION_SLURM,
    OPTION_SBATCH,
    OPTION_POINT,
    OPTION_MACHINE,
    OPTION_WEAK,
    OPTION_SIZE,
    OPTION_PREDICT,
    OPTION_FIT_TO,
    OPTION_EFFICIENCY,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_HTML
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "The study:", 30},
    {"output", 'o', "DIR", 0, "Keep it in DIR (default: PROGRAM.scale)", 30},
    {"repeats", OPTION_REPEATS, "N", 0, "Unprofiled runs of each point (default: 3)", 30},
    {"no-record", OPTION_NO_RECORD, NULL, 0, "Leave out the recorded run of each point", 30},
    {"weak", OPTION_WEAK, NULL, 0, "The work grows in proportion to the cores", 30},
    {"size", OPTION_SIZE, "NAME", 0, "The parameter or column that is the size", 30},
    {"dry-run", OPTION_DRY_RUN, NULL, 0, "Print the commands; with --slurm, write the scripts", 30},
    {"slurm", OPTION_SLURM, NULL, 0, "Submit one batch job a point", 30},
    {"sbatch", OPTION_SBATCH, "OPTION", 0, "An #SBATCH line, as --sbatch=--account=ocean", 30},
    {"machine", OPTION_MACHINE, "FILE", 0, "Take the roofs from this file or shipped machine", 30},
    {NULL, 0, NULL, 0, "Earlier runs:", 31},
    {"resume", OPTION_RESUME, "DIR", 0, "Go on with a study, or add --repeats to it", 31},
    {"retry", OPTION_RETRY, NULL, 0, "With --resume, run failed points again", 31},
    {"point", OPTION_POINT, "N", 0, "With --resume, run only this point, and here", 31},
    {"report", OPTION_REPORT, "DIR", 0, "Run nothing; answer from what a study holds", 31},
    {"from", OPTION_FROM, "FILE", 0, "Answer from a table with columns such as cores, seconds", 31},
    {NULL, 0, NULL, 0, "The answer:", 40},
    {"predict", OPTION_PREDICT, "WHAT=LIST", 0,
     "At cores=256,512 or size=1e6 (default: 2 and 4 times the last)", 40},
    {"fit-to", OPTION_FIT_TO, "WHAT=N", 0,
     "Fit up to cores=N or size=N, to test the model on the rest", 40},
    {"efficiency", OPTION_EFFICIENCY, "P", 0, "The least that is economical (default: 80%)", 40},
    {"json", OPTION_JSON, NULL, 0, "Every figure, as JSON", 40},
    {"csv", OPTION_CSV, NULL, 0, "A row for each point, as CSV", 40},
    {"html", OPTION_HTML, "FILE", 0, "Also write the page with the plots to FILE", 40},
    {0},
};

static void mode_set(hr_scale_request *asked, hr_scale_mode mode, const char *path,
                     const struct argp_state *state)
{
    if (asked->path)
        argp_error(state, "choose one of -o, --resume, --report and --from");
    if (!*path)
        argp_error(state, "the name of the folder or file is empty");
    asked->mode = mode;
    asked->path = path;
}

/* "cores=8,16" or "size=1e6": the numbers must rise. */
static void targets_parse(const char *text, hr_scaling_options *into,
                          const struct argp_state *state)
{
    bool is_cores = strncmp(text, "cores=", 6) == 0,
         ok = is_cores || strncmp(text, "size=", 5) == 0;
    __typeof__(into->cores) *list = is_cores ? &into->cores : &into->sizes;
    for (char *at = strchr(text, '='); ok && *at;) {
        double value = strtod(at + 1, &at);
        ok = value > (list->count ? list->items[list->count - 1] : 0) && isfinite(value) &&
             (!*at || *at == ',') && (!is_cores || value == floor(value));
        HR_PUSH(*list, value);
    }
    if (!ok)
        argp_error(state, "write cores=64,128 or size=1e6, with rising numbers; not \"%s\"", text);
}

static void limit_parse(const char *text, hr_scaling_options *into, const struct argp_state *state)
{
    hr_scaling_options limits = {0};
    targets_parse(text, &limits, state);
    if (limits.cores.count + limits.sizes.count > 1)
        argp_error(state, "--fit-to takes one number");
    HR_EACH (cores, limits.cores)
        into->fit_cores = *cores;
    HR_EACH (size, limits.sizes)
        into->fit_size = *size;
    free(limits.cores.items);
    free(limits.sizes.items);
}

static double efficiency_parse(const char *text, const struct argp_state *state)
{
    char *end;
    double percent = strtod(text, &end);
    if (!(percent > 0 && percent <= 100) || strcmp(end, "%") != 0)
        argp_error(state, "--efficiency takes a percentage such as 70%%, not \"%s\"", text);
    return percent / 100;
}

static bool changes_runs(const hr_scale_request *asked)
{
    const hr_trial_space *space = &asked->trial.space;
    const hr_trial_plan *plan = &asked->trial.plan;
    return space->ranks.count || space->threads.count || space->cores.count ||
           space->parameters.count || space->environment.count || plan->command ||
           plan->input_template || plan->standard_input || plan->timer || plan->machine_path ||
           asked->trial.binding_given || asked->trial.launcher_given ||
           asked->trial.max_cores_given || (asked->slurm && !asked->sbatch_options.count);
}

static void request_check(hr_scale_request *asked, const struct argp_state *state)
{
    const hr_trial_space *space = &asked->trial.space;
    bool runs = asked->mode <= HR_SCALE_RESUME;
    if (asked->mode != HR_SCALE_NEW && changes_runs(asked))
        argp_error(state,
                   "--resume, --report and --from take no command, nor what says how to run one");
    if (!runs &&
        (asked->repeats || asked->dry_run || asked->slurm || asked->trial.plan.limit_s > 0))
        argp_error(state, "--report and --from run nothing; for more runs, use --resume");
    if (asked->dry_run && asked->write != hr_scale_write_text)
        argp_error(state, "--dry-run prints commands for a shell; leave out --json and --csv");
    if ((asked->retry || asked->point) && asked->mode != HR_SCALE_RESUME)
        argp_error(state, "--retry and --point go with --resume");
    if (asked->mode != HR_SCALE_NEW)
        return;
    if (!asked->trial.plan.command)
        argp_error(state, "name the program, as in: headroom scale --ranks 1,2,4 -- ./solver");
    if (!(space->ranks.count + space->threads.count + space->cores.count + space->parameters.count))
        argp_error(state, "say what to vary, with --ranks, --threads, --cores or --param");
    if (asked->slurm && asked->trial.plan.launcher && !asked->trial.launcher_given)
        asked->trial.plan.launcher = "srun";
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    hr_scale_request *asked = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &asked->trial;
        break;
    case 'o':
        mode_set(asked, HR_SCALE_NEW, argument, state);
        break;
    case OPTION_FROM:
        mode_set(asked, HR_SCALE_TABLE, argument, state);
        break;
    case OPTION_RESUME:
    case OPTION_REPORT:
        mode_set(asked, key == OPTION_RESUME ? HR_SCALE_RESUME : HR_SCALE_REPORT, argument, state);
        break;
    case OPTION_REPEATS:
        asked->repeats = hr_cli_whole(argument, "--repeats", 1, 10000, state);
        break;
    case OPTION_POINT:
        asked->point = hr_cli_whole(argument, "--point", 1, HR_MOST_CONFIGURATIONS, state);
        break;
    case OPTION_SBATCH:
        if (*argument != '-' || strpbrk(argument, "\r\n"))
            argp_error(state,
                       "--sbatch takes one line of options, as in --sbatch=--partition=short");
        HR_PUSH(asked->sbatch_options, argument);
        break;
    case OPTION_MACHINE:
        asked->trial.plan.machine_path = argument;
        break;
    case OPTION_SIZE:
        asked->size_name = argument;
        break;
    case OPTION_PREDICT:
        targets_parse(argument, &asked->analysis, state);
        break;
    case OPTION_FIT_TO:
        limit_parse(argument, &asked->analysis, state);
        break;
    case OPTION_EFFICIENCY:
        asked->analysis.least_efficiency = efficiency_parse(argument, state);
        break;
    case OPTION_JSON:
    case OPTION_CSV:
        if (asked->write != hr_scale_write_text)
            argp_error(state, "choose one of --json and --csv");
        asked->write = key == OPTION_JSON ? hr_scale_write_json : hr_scale_write_csv;
        break;
    case OPTION_HTML:
        asked->page = argument;
        break;
    case ARGP_KEY_SUCCESS:
        request_check(asked, state);
        break;
    default:
        if (key < OPTION_FROM || key > OPTION_HTML)
            return ARGP_ERR_UNKNOWN;
    }
    asked->no_record |= key == OPTION_NO_RECORD;
    asked->weak |= key == OPTION_WEAK;
    asked->retry |= key == OPTION_RETRY;
    asked->dry_run |= key == OPTION_DRY_RUN;
    asked->slurm |= key == OPTION_SLURM || key == OPTION_SBATCH;
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .args_doc = "-- PROGRAM [ARGUMENT...]\n--resume DIR\n--report DIR\n--from FILE",
    .doc = "How does a program scale with cores and with the size of its problem, and why does it "
           "stop? Times come from unprofiled runs; one recorded run of each point explains them.\v"
           "Example:  headroom scale --ranks 1,2,4 --threads 1,2 -- ./solver\n"
           "          headroom scale --param n=100,200,400,800 -- ./solver -n {n}\n"
           "          headroom scale --weak --ranks 1..8 -- ./solver -n '{100*cores}'\n"
           "          headroom scale --from times.csv",
    .children = (const struct argp_child[]){{&hr_trial_argp, 0, NULL, 0}, {0}},
};

static void request_parse(int argc, char **argv, hr_scale_request *asked)
{
    *asked = (hr_scale_request){.analysis.least_efficiency = 0.8, .write = hr_scale_write_text};
    hr_cli_parse(&parser, argc, argv, ARGP_IN_ORDER, asked);
}

/* Only the first failure's output is shown: the others are mostly the same. */
static void progress_tell(const hr_study *study, const hr_study_point *point, bool recorded,
                          const hr_trial_result *result, int runs_left)
{
    static bool has_shown_output;
    hr_scale_progress_write(stderr, study, point, recorded, result, runs_left);
    if (result && result->status != HR_TRIAL_OK && !has_shown_output) {
        hr_scale_failed_output_write(stderr, point);
        has_shown_output = true;
    }
}

int hr_cmd_scale(int argc, char **argv)
{
    hr_scale_request asked;
    request_parse(argc, argv, &asked);
    hr_scale_user user = {
        .out = stdout, .tell = hr_cli_tell, .progress = progress_tell, .parse = request_parse};
    hr_ending ending;
    hr_error error;
    bool ok = hr_scale_command(&asked, argv, &user, &ending, &error);
    hr_scale_request_free(&asked);
    fflush(stdout);
    if (ending.signal && isatty(STDERR_FILENO))
        fputs("\n", stderr); /* ends the line of progress */
    if (!ok)
        hr_cli_fail(&error);
    return hr_cli_end(ending);
}
