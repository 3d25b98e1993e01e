#include "cli/trial_options.h"

#include "launch/mpirun.h"
#include "trial/fill.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPTION_RANKS = 0x1000,
    OPTION_THREADS,
    OPTION_CORES,
    OPTION_PARAM,
    OPTION_ENV,
    OPTION_BIND,
    OPTION_LAUNCHER,
    OPTION_TEMPLATE,
    OPTION_INPUT_NAME,
    OPTION_STDIN,
    OPTION_TIMER,
    OPTION_TIMEOUT,
    OPTION_MAX_CORES
};

enum { MOST_PARAMETERS = 64 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to try. A LIST is as 1,2,6 or 1-4 (each) or 1..64 (doubling):", 10},
    {"ranks", OPTION_RANKS, "LIST", 0, "MPI ranks, also {ranks} in the command", 10},
    {"threads", OPTION_THREADS, "LIST", 0, "Threads a rank: OMP_NUM_THREADS and {threads}", 10},
    {"cores", OPTION_CORES, "LIST", 0, "Every ranks x threads that makes these {cores}", 10},
    {"param", OPTION_PARAM, "NAME=A,B", 0,
     "Values of {NAME}. NAME@ranks=A,B has one for each count of ranks, and "
     "'NAME={100*cores}' is computed",
     10},
    {"env", OPTION_ENV, "NAME=VALUE", 0, "Set a variable; the value may hold a {NAME}", 10},
    {NULL, 0, NULL, 0, "How to run it:", 20},
    {"launcher", OPTION_LAUNCHER, "WORDS", 0,
     "mpirun (default), mpirun.mpich or srun, with any options; a template such as 'aprun -n "
     "{ranks} -d {threads}'; or none",
     20},
    {"bind", OPTION_BIND, "HOW", 0, "ranks (default), close, spread or none", 20},
    {"template", OPTION_TEMPLATE, "FILE", 0,
     "An input file with placeholders; {input} names its filled copy", 20},
    {"input-name", OPTION_INPUT_NAME, "NAME", 0, "Give the template's copy this fixed name", 20},
    {"stdin", OPTION_STDIN, "FILE", 0, "The program's standard input; may be {input}", 20},
    {"timer", OPTION_TIMER, "TEXT", 0, "Use the seconds that it prints after TEXT", 20},
    {"timeout", OPTION_TIMEOUT, "TIME", 0, "End a run after 90 (seconds), 5m or 2h", 20},
    {"max-cores", OPTION_MAX_CORES, "N", 0,
     "Cores that the launcher can reach (default: this host's, or the Slurm job's)", 20},
    {0},
};

/* Parts at commas, but not at those in braces or after a backslash. Blanks round a part go. */
static hr_strings list_split(const char *text)
{
    hr_strings parts = {0};
    for (const char *at = text;; at++) {
        at += strspn(at, " ");
        char *part = hr_allocate(strlen(at) + 1, 1), *out = part;
        for (bool braced = false; *at && (braced || *at != ','); at++) {
            braced = *at == '{' || (braced && *at != '}');
            at += at[0] == '\\' && at[1] == ',';
            *out++ = *at;
        }
        while (out > part && out[-1] == ' ')
            *--out = '\0';
        HR_PUSH(parts, hr_string_copy(part));
        free(part);
        if (!*at)
            return parts;
    }
}

static void counts_parse(const char *text, const char *option, hr_counts_list *list,
                         const struct argp_state *state)
{
    hr_counts counts = hr_cli_counts(text, option, HR_MOST_CORES, state);
    HR_EACH (count, counts) {
        HR_EACH (listed, *list)
            if (*listed == (int)*count)
                argp_error(state, "%s lists %d twice", option, *listed);
        HR_PUSH(*list, (int)*count);
    }
    free(counts.items);
}

static void parameter_parse(const char *text, hr_trial_space *space, const struct argp_state *state)
{
    size_t length = hr_fill_name_length(text);
    size_t leader = text[length] == '@' ? 1 + hr_fill_name_length(text + length + 1) : 0;
    if (!length || leader == 1 || text[length + leader] != '=' || !text[length + leader + 1])
        argp_error(state, "--param takes a name and its values, as in size=100,200; not \"%s\"",
                   text);
    hr_parameter parameter = {hr_string_format("%.*s", (int)length, text),
                              leader ? hr_string_format("%.*s", (int)leader - 1, text + length + 1)
                                     : NULL,
                              list_split(text + length + leader + 1)};
    bool taken = hr_string_listed(" ranks threads cores input ", text, length);
    HR_EACH (other, space->parameters)
        taken |= strcmp(other->name, parameter.name) == 0;
    if (taken)
        argp_error(state, "the name %s is taken; call the parameter something else",
                   parameter.name);
    if (space->parameters.count == MOST_PARAMETERS)
        argp_error(state, "more than %d parameters", MOST_PARAMETERS);
    HR_PUSH(space->parameters, parameter);
}

static void variable_parse(const char *text, hr_trial_space *space, const struct argp_state *state)
{
    size_t length = hr_fill_name_length(text);
    if (!length || text[length] != '=')
        argp_error(state, "--env takes NAME=VALUE, not \"%s\"", text);
    char *name = hr_string_format("%.*s", (int)length, text);
    hr_settings_put(&space->environment, name, text + length + 1);
    free(name);
}

static void options_complete(hr_trial_options *chosen, const struct argp_state *state)
{
    hr_trial_plan *plan = &chosen->plan;
    if (plan->input_name && !plan->input_template)
        argp_error(state, "--input-name needs --template");
    if (!plan->command)
        return;
    bool is_launched = hr_mpirun_is(plan->command[0]);
    if (is_launched && plan->launcher)
        argp_error(state, "the command starts with %s; leave out that or --launcher",
                   plan->command[0]);
    if (!is_launched && !chosen->launcher_given &&
        (chosen->space.ranks.count || chosen->space.cores.count))
        plan->launcher = "mpirun";
    if (!plan->available_cores)
        plan->available_cores = hr_trial_cores_available();
}

static const char *filled(const char *text, const struct argp_state *state)
{
    if (!text[strspn(text, " \t")])
        argp_error(state, "an option's value is empty");
    return text;
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    hr_trial_options *chosen = state->input;
    hr_trial_plan *plan = &chosen->plan;
    switch (key) {
    case OPTION_RANKS:
        counts_parse(argument, "--ranks", &chosen->space.ranks, state);
        break;
    case OPTION_THREADS:
        counts_parse(argument, "--threads", &chosen->space.threads, state);
        break;
    case OPTION_CORES:
        counts_parse(argument, "--cores", &chosen->space.cores, state);
        break;
    case OPTION_PARAM:
        parameter_parse(argument, &chosen->space, state);
        break;
    case OPTION_ENV:
        variable_parse(argument, &chosen->space, state);
        break;
    case OPTION_BIND:
        chosen->space.binding =
            hr_cli_choice(argument, "--bind", hr_binding_names, HR_BINDINGS, state);
        chosen->binding_given = true;
        break;
    case OPTION_LAUNCHER:
        plan->launcher = strcmp(argument, "none") == 0 ? NULL : filled(argument, state);
        chosen->launcher_given = true;
        break;
    case OPTION_TEMPLATE:
        plan->input_template = filled(argument, state);
        break;
    case OPTION_INPUT_NAME:
        plan->input_name = filled(argument, state);
        break;
    case OPTION_STDIN:
        plan->standard_input = filled(argument, state);
        break;
    case OPTION_TIMER:
        plan->timer = filled(argument, state);
        break;
    case OPTION_TIMEOUT:
        plan->limit_s = hr_cli_duration_s(argument, "--timeout", false, state);
        break;
    case OPTION_MAX_CORES:
        plan->available_cores = hr_cli_whole(argument, "--max-cores", 1, HR_MOST_CORES, state);
        chosen->max_cores_given = true;
        break;
    case ARGP_KEY_ARG: /* all that follows is the program's, options too */
        plan->command = state->argv + state->next - 1;
        state->next = state->argc;
        break;
    case ARGP_KEY_END:
        options_complete(chosen, state);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp hr_trial_argp = {.options = options, .parser = option_parse};
