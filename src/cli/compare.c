#include "base/directory.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "compare/view/report.h"
#include "compare/view/words.h"
#include "launch/folder.h"
#include "launch/open.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void writer(FILE *out, const hr_comparison *comparison, hr_compare_options options);

typedef struct {
    HR_ARRAY(const char *) names;
    size_t split;  /* how many of the names are A's */
    bool is_split; /* by "vs" */
    writer *write;
    hr_compare_options options;
} request;

enum { OPTION_JSON = 256, OPTION_CSV, OPTION_TOP, OPTION_GATE /* plus its hr_total */ };

static const struct argp_option options[] = {
    {"json", OPTION_JSON, NULL, 0, "Every function and loop, as JSON", 0},
    {"csv", OPTION_CSV, NULL, 0, "Every function and loop, as CSV", 0},
    {"top", OPTION_TOP, "N", 0, "The N functions that changed most", 0},
    {NULL, 0, NULL, 0, "Exit with status 1 if this grew by more than P, such as 5%:", 1},
    {"fail-slower", OPTION_GATE + HR_TOTAL_WALL, "P", 0, "The wall time", 1},
    {"fail-flops", OPTION_GATE + HR_TOTAL_FLOPS, "P", 0, "The FLOPs", 1},
    {"fail-bytes", OPTION_GATE + HR_TOTAL_BYTES, "P", 0, "The bytes loaded and stored", 1},
    {"fail-instructions", OPTION_GATE + HR_TOTAL_INSTRUCTIONS, "P", 0, "The instructions", 1},
    {"fail-memory", OPTION_GATE + HR_TOTAL_PEAK_MEMORY, "P", 0, "The peak memory", 1},
    {0},
};

/* The sign is required, since 0.05 could mean either 5% or a hundredth of that. */
static double limit_parse(const char *text, struct argp_state *state)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || !(percent >= 0) || isinf(percent) ||
        !(strcmp(end, "%") == 0 || (percent == 0 && !*end)))
        argp_error(state, "a limit is a percentage such as 5%% or 0.5%%, not \"%s\"", text);
    return percent / 100;
}

static void names_check(request *asked, struct argp_state *state)
{
    if (!asked->is_split && asked->names.count > 2)
        argp_error(state, "put \"vs\" between the runs of A and those of B");
    asked->split = asked->is_split ? asked->split : 1;
    if (asked->split == 0 || asked->split >= asked->names.count)
        argp_error(state, "give two recordings: the baseline, then the one to judge");
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    writer *write = key == OPTION_JSON ? hr_compare_write_json : hr_compare_write_csv;
    switch (key) {
    case OPTION_JSON:
    case OPTION_CSV:
        if (asked->write != hr_compare_write_text && asked->write != write)
            argp_error(state, "choose one of --json and --csv");
        asked->write = write;
        return 0;
    case OPTION_TOP:
        asked->options.top = hr_cli_top(argument, state);
        return 0;
    case ARGP_KEY_ARG:
        if (strcmp(argument, "vs") != 0) {
            HR_PUSH(asked->names, argument);
            return 0;
        }
        if (asked->is_split)
            argp_error(state, "\"vs\" comes once; write a folder of that name as ./vs");
        asked->is_split = true;
        asked->split = asked->names.count;
        return 0;
    case ARGP_KEY_END:
        names_check(asked, state);
        return 0;
    default:
        if (key < OPTION_GATE || key >= OPTION_GATE + HR_TOTALS)
            return ARGP_ERR_UNKNOWN;
        HR_PUSH(asked->options.gates,
                (hr_gate){(hr_total)(key - OPTION_GATE), limit_parse(argument, state)});
        return 0;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .args_doc = "A B\nA1 A2... vs B1 B2...",
    .doc = "What changed from the baseline A to B, by function and loop, in time and in counts? "
           "Each is a recording, or a folder of recordings of repeated runs, which tell a change "
           "from noise.\v"
           "Example:  headroom compare --fail-slower 5% old.headroom new.headroom"};

typedef struct {
    hr_side *side;
    hr_dictionary starts; /* of its runs: one that is given twice would pass for no noise */
} loader;

static bool run_load(loader *into, const char *folder, hr_error *error)
{
    hr_recording recording;
    hr_machine machine;
    if (!hr_recording_open(folder, &recording, &machine, error))
        return false;
    const hr_run *run = &recording.run;
    const double identity[] = {(double)run->start_ns, run->start_unix_s, run->wall_s};
    uint32_t *seen = hr_dictionary_at(&into->starts, identity, sizeof identity);
    bool ok = *seen == HR_DICTIONARY_NEW ||
              hr_fail(error, "%s: this run is on the same side twice; give each run once", folder);
    *seen = 0;
    if (ok) {
        hr_profile profile = hr_profile_create_for_code(&recording, &machine);
        hr_side_add(into->side, &profile, folder);
        hr_profile_free(&profile);
    }
    hr_recording_free(&recording);
    hr_machine_free(&machine);
    return ok;
}

static bool is_recording(const char *path)
{
    hr_folder folder = hr_folder_at(path);
    bool found = access(folder.manifest, F_OK) == 0;
    hr_folder_free(&folder);
    return found;
}

/* A recording, or every recording in a folder. */
static bool name_load(loader *into, const char *name, hr_error *error)
{
    hr_strings paths = is_recording(name) ? (hr_strings){0} : hr_directory_list(name, "*");
    int runs_before = into->side->runs;
    bool ok = true;
    HR_EACH (path, paths)
        if (ok && is_recording(*path))
            ok = run_load(into, *path, error);
    hr_strings_free(&paths);
    return ok && (into->side->runs > runs_before || run_load(into, name, error));
}

static bool sides_load(const request *asked, hr_side *sides, hr_error *error)
{
    loader loaders[HR_SIDES] = {{.side = &sides[HR_A]}, {.side = &sides[HR_B]}};
    bool ok = true;
    for (size_t i = 0; ok && i < asked->names.count; i++)
        ok = name_load(&loaders[i < asked->split ? HR_A : HR_B], asked->names.items[i], error);
    for (int s = 0; s < HR_SIDES; s++)
        hr_dictionary_free(&loaders[s].starts);
    return ok;
}

static void remark_print(char *sentence)
{
    hr_cli_tell("%s", sentence);
    free(sentence);
}

/* Data goes to a file or a pipe, so the log of a failed job gets its reasons on stderr. */
static int answer(const request *asked, const hr_comparison *comparison)
{
    asked->write(stdout, comparison, asked->options);
    if (asked->write == hr_compare_write_csv) {
        hr_strings notes = hr_compare_notes_create(comparison);
        HR_EACH (note, notes)
            remark_print(*note);
        free(notes.items);
    }
    int status = 0;
    HR_EACH (gate, asked->options.gates) {
        if (hr_gate_judge(comparison, *gate).passed)
            continue;
        status = HR_EXIT_FAILURE;
        if (asked->write != hr_compare_write_text)
            remark_print(hr_gate_sentence(comparison, *gate));
    }
    return status;
}

int hr_cmd_compare(int argc, char **argv)
{
    request asked = {.write = hr_compare_write_text};
    hr_cli_parse(&parser, argc, argv, 0, &asked);
    hr_side sides[HR_SIDES] = {0};
    hr_error error;
    int status;
    if (sides_load(&asked, sides, &error)) {
        hr_comparison comparison = hr_comparison_create(sides);
        status = answer(&asked, &comparison);
        hr_comparison_free(&comparison);
    } else {
        status = hr_cli_fail(&error);
    }
    for (int s = 0; s < HR_SIDES; s++)
        hr_side_free(&sides[s]);
    free(asked.names.items);
    free(asked.options.gates.items);
    return status;
}
