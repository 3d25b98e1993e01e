#include "estimate/run/estimate.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "estimate/view/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_TOP = 8 };

typedef struct {
    hr_source_request source;
    hr_source_words machine_files; /* NULL for this machine */
    bool wants_json;
    size_t top;
} request;

typedef HR_ARRAY(hr_machine) machine_list;

enum {
    OPTION_JSON = 256,
    OPTION_TOP,
    OPTION_SET,
    OPTION_MACHINE,
    OPTION_ROUTINE,
    OPTION_ISA,
    OPTION_FLAG,
    OPTION_CC,
    OPTION_FC
};

static const struct argp_option options[] = {
    {"set", OPTION_SET, "NAME=N", 0,
     "The value of a variable that the source leaves open, or the extents of an array, as "
     "grid=400,300",
     0},
    {"routine", OPTION_ROUTINE, "NAME", 0, "One call of this routine, not the main program", 0},
    {"machine", OPTION_MACHINE, "FILE", 0,
     "A machine file or a shipped machine; several are ranked (default: this one)", 0},
    {"isa", OPTION_ISA, "NAME", 0,
     "Time a build that vectorises for sse2, avx2 or avx512, or a scalar one (default: as GCC's "
     "-O2)",
     0},
    {"json", OPTION_JSON, NULL, 0, "Every routine, loop and guess, as JSON", 0},
    {"top", OPTION_TOP, "N", 0, "The rows of each list (default: 8)", 0},
    {NULL, 0, NULL, 0, "For the compiler:", 1},
    {NULL, 'I', "DIR", 0, "Look for included files and modules in DIR", 1},
    {NULL, 'D', "NAME[=VALUE]", 0, "Define a macro", 1},
    {"flag", OPTION_FLAG, "OPTION", 0, "Pass an option, as --flag=-fdefault-real-8", 1},
    {"cc", OPTION_CC, "PROGRAM", 0, "GCC for C, or a wrapper such as mpicc", 1},
    {"fc", OPTION_FC, "PROGRAM", 0, "GCC for Fortran, or a wrapper such as mpifort", 1},
    {0},
};

static void argument_check(int key, const char *argument, struct argp_state *state)
{
    hr_source_setting setting;
    hr_error error;
    if (key == OPTION_ISA)
        hr_cli_choice(argument, "--isa", hr_isa_names, HR_WIDTHS, state);
    if (key == OPTION_SET && !hr_source_setting_parse(argument, &setting, &error))
        argp_error(state, "--set: %s", error.message);
    if (key == OPTION_FLAG && *argument != '-')
        argp_error(state, "--flag takes one option of the compiler's, such as -std=c99, not \"%s\"",
                   argument);
    if ((key == 'D' || key == 'I') && (!*argument || (key == 'D' && *argument == '@')))
        argp_error(state, "-%c needs a name, not \"%s\"", key, argument);
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    hr_source_request *source = &asked->source;
    const struct {
        int key;
        hr_source_words *list;
        const char **word;
    } places[] = {{ARGP_KEY_ARG, &source->files, NULL},
                  {'I', &source->include_folders, NULL},
                  {'D', &source->macros, NULL},
                  {OPTION_FLAG, &source->flags, NULL},
                  {OPTION_SET, &source->settings, NULL},
                  {OPTION_MACHINE, &asked->machine_files, NULL},
                  {OPTION_ROUTINE, NULL, &source->routine},
                  {OPTION_ISA, NULL, &source->isa},
                  {OPTION_CC, NULL, &source->c_compiler},
                  {OPTION_FC, NULL, &source->fortran_compiler}};
    argument_check(key, argument, state);
    for (size_t i = 0; i < HR_LENGTH(places); i++) {
        if (places[i].key != key)
            continue;
        if (places[i].list)
            HR_PUSH(*places[i].list, argument);
        else if (places[i].word)
            *places[i].word = argument;
        return 0;
    }
    if (key == OPTION_JSON)
        asked->wants_json = true;
    else if (key == OPTION_TOP)
        asked->top = hr_cli_top(argument, state);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "give the sources, in Fortran or C");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .args_doc = "FILE...",
    .doc = "What do these Fortran and C sources cost, before they run, and on which machine least? "
           "GCC reads them, in any order. Nothing in them is run.\v"
           "Example:  headroom estimate --set n=1000 solver.f90 grid.f90\n"
           "          headroom estimate --machine old.json --machine new.json *.c"};

static bool machines_load(request *asked, machine_list *machines, hr_error *error)
{
    if (!asked->machine_files.count)
        HR_PUSH(asked->machine_files, NULL);
    HR_EACH (file, asked->machine_files) {
        hr_machine machine;
        if (!hr_cli_machine_get(*file, &machine, error))
            return false;
        HR_PUSH(*machines, machine);
        if (hr_machine_timing(&machine) == HR_TIMING_NONE)
            return hr_fail(error,
                           "%s: it has neither unit times nor both peaks and bandwidths; "
                           "`headroom machine --full -o FILE` writes them",
                           *file ? *file : "this machine");
    }
    return true;
}

static void answer(const request *asked, const hr_source_estimate *estimate)
{
    char *folder = getcwd(NULL, 0);
    hr_cost_report report = {&estimate->cost, asked->machine_files.items, folder, asked->top};
    (asked->wants_json ? hr_cost_write_json : hr_cost_write_text)(stdout, &report);
    fflush(stdout);
    HR_EACH (setting, estimate->settings)
        if (!setting->is_used)
            hr_cli_tell("--set %s changed nothing: no count depends on an open value of that name "
                        "(a macro takes -D)",
                        setting->text);
    free(folder);
}

int hr_cmd_estimate(int argc, char **argv)
{
    request asked = {.top = DEFAULT_TOP};
    hr_cli_parse(&parser, argc, argv, 0, &asked);
    machine_list machines = {0};
    hr_source_estimate estimate = {0};
    hr_error error;
    bool ok =
        machines_load(&asked, &machines, &error) &&
        hr_source_estimate_create(&asked.source, machines.items, machines.count, &estimate, &error);
    if (ok)
        answer(&asked, &estimate);
    if (estimate.compiler_message)
        hr_cli_lines_tell(estimate.compiler_message);
    hr_source_estimate_free(&estimate);
    HR_EACH (machine, machines)
        hr_machine_free(machine);
    void *arrays[] = {machines.items,
                      asked.machine_files.items,
                      asked.source.files.items,
                      asked.source.include_folders.items,
                      asked.source.macros.items,
                      asked.source.flags.items,
                      asked.source.settings.items};
    for (size_t i = 0; i < HR_LENGTH(arrays); i++)
        free(arrays[i]);
    return ok ? 0 : hr_cli_fail(&error);
}
