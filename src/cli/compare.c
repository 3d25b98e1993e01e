#include "base/options/options.h"
#include "cli/cli.h"
#include "compare/nodes/files/ratings_file.h"
#include "compare/nodes/view/report.h"
#include "compare/view/report.h"
#include "compare/view/words.h"
#include "launch/open.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef enum { TEXT, JSON, CSV } form;

typedef struct {
    HR_ARRAY(const char *) names;
    size_t split;     /* how many of the names are A's */
    bool is_split;    /* by "vs" */
    bool is_of_nodes; /* the names are files of `bench` or `machine` */
    form form;
    hr_compare_options options;
} request;

/* The sign is required, since 0.05 could mean either 5% or a hundredth of that. */
static void gate_read(const hr_option_use *use)
{
    char *end;
    double percent = strtod(use->text, &end);
    if (end == use->text || !(percent >= 0) || isinf(percent) ||
        !(strcmp(end, "%") == 0 || (percent == 0 && !*end)))
        hr_option_expect(use, "a percentage such as 5%% or 0.5%%");
    request *asked = use->input;
    HR_PUSH(asked->options.gates, (hr_gate){use->option->constant, percent / 100});
}

static void name_read(const hr_option_use *use)
{
    request *asked = use->input;
    if (strcmp(use->text, "vs") != 0) {
        HR_PUSH(asked->names, use->text);
        return;
    }
    if (asked->is_split)
        hr_option_refuse(use, "\"vs\" comes once; write a folder of that name as ./vs");
    asked->is_split = true;
    asked->split = asked->names.count;
}

static bool is_file(const char *name)
{
    struct stat status;
    return stat(name, &status) == 0 && !S_ISDIR(status.st_mode);
}

static void names_check(const hr_option_use *use)
{
    request *asked = use->input;
    if (!asked->is_split && asked->names.count > 2)
        hr_option_refuse(use, "put \"vs\" between the runs of A and those of B");
    asked->split = asked->is_split ? asked->split : 1;
    if (asked->split == 0 || asked->split >= asked->names.count)
        hr_option_refuse(use, "give two recordings: the baseline, then the one to judge");
    asked->is_of_nodes = is_file(asked->names.items[0]);
    bool is_for_recordings = asked->options.top > 0;
    HR_EACH (gate, asked->options.gates)
        is_for_recordings |= gate->total != HR_TOTAL_WALL;
    if (asked->is_of_nodes && is_for_recordings)
        hr_option_refuse(use, "results of `bench` and `machine` take only --fail-slower, --json "
                              "and --csv");
}

#define INTO(member) HR_INTO(request, member)

static const hr_option options[] = {
    {"json", NULL, "Every function and loop, as JSON", HR_ONE_OF(JSON), INTO(form)},
    {"csv", NULL, "Every function and loop, as CSV", HR_ONE_OF(CSV), INTO(form)},
    {"top", "N", "The N functions that changed most", HR_WHOLE(1, INT_MAX), INTO(options.top)},
    {.doc = "Exit with status 1 if this grew by more than P, such as 5%:", .group = 1},
    {"fail-slower", "P", "The wall time", .read = gate_read, .constant = HR_TOTAL_WALL},
    {"fail-flops", "P", "The FLOPs", .read = gate_read, .constant = HR_TOTAL_FLOPS},
    {"fail-bytes", "P", "The bytes loaded and stored", .read = gate_read,
     .constant = HR_TOTAL_BYTES},
    {"fail-instructions", "P", "The instructions", .read = gate_read,
     .constant = HR_TOTAL_INSTRUCTIONS},
    {"fail-memory", "P", "The peak memory", .read = gate_read, .constant = HR_TOTAL_PEAK_MEMORY},
    {0},
};

static const hr_option_table table = {
    .rows = options,
    .operands.read = name_read,
    .check = names_check,
    .usage = "A B\nA1 A2... vs B1 B2...",
    .doc = "What changed from the baseline A to B, by function and loop, in time and in counts? "
           "Each is a recording, or a folder of recordings of repeated runs, which tell a change "
           "from noise. Or each is a result of `bench --json` or a machine file, and A is the "
           "reference for a node.\v"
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

/* A recording, or every recording in a folder. */
static bool name_load(loader *into, const char *name, hr_error *error)
{
    hr_strings folders = {0};
    hr_recordings_list(name, &folders);
    bool ok = true;
    HR_EACH (folder, folders)
        ok = ok && run_load(into, *folder, error);
    hr_strings_free(&folders);
    return ok;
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
    static void (*const writers[])(FILE *, const hr_comparison *,
                                   hr_compare_options) = {[TEXT] = hr_compare_write_text,
                                                          [JSON] = hr_compare_write_json,
                                                          [CSV] = hr_compare_write_csv};
    writers[asked->form](stdout, comparison, asked->options);
    if (asked->form == CSV) {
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
        if (asked->form != TEXT)
            remark_print(hr_gate_sentence(comparison, *gate));
    }
    return status;
}

static bool ratings_load(const request *asked, hr_ratings *sides, hr_error *error)
{
    hr_node_result_kind first_kind = HR_NODE_BENCH, kind;
    for (size_t i = 0; i < asked->names.count; i++) {
        const char *name = asked->names.items[i];
        if (!hr_ratings_file_read(name, &sides[i < asked->split ? HR_A : HR_B], &kind, error))
            return false;
        first_kind = i ? first_kind : kind;
        if (kind != first_kind)
            return hr_fail(error, "%s and %s are not both from `bench`, or both from `machine`",
                           asked->names.items[0], name);
    }
    HR_EACH (rating, sides[HR_A])
        if (rating->state == HR_RATED)
            return true;
    return hr_fail(error, "%s: no rate in it is valid; measure the reference on an idle node",
                   asked->names.items[0]);
}

static int nodes_compare(const request *asked)
{
    static void (*const writers[])(FILE *, hr_rating_pairs, double) = {
        [TEXT] = hr_nodes_write_text, [JSON] = hr_nodes_write_json, [CSV] = hr_nodes_write_csv};
    double limit = NAN;
    HR_EACH (gate, asked->options.gates)
        limit = fmin(limit, gate->limit_fraction);
    hr_ratings sides[HR_SIDES] = {0};
    hr_error error;
    int status;
    if (ratings_load(asked, sides, &error)) {
        hr_rating_pairs pairs = hr_ratings_pair(sides);
        writers[asked->form](stdout, pairs, limit);
        status = !isnan(limit) && hr_rating_failures_count(pairs, limit) ? HR_EXIT_FAILURE : 0;
        free(pairs.items);
    } else {
        status = hr_cli_fail(&error);
    }
    for (int s = 0; s < HR_SIDES; s++)
        hr_ratings_free(&sides[s]);
    return status;
}

static int recordings_compare(const request *asked)
{
    hr_side sides[HR_SIDES] = {0};
    hr_error error;
    int status;
    if (sides_load(asked, sides, &error)) {
        hr_comparison comparison = hr_comparison_create(sides);
        status = answer(asked, &comparison);
        hr_comparison_free(&comparison);
    } else {
        status = hr_cli_fail(&error);
    }
    for (int s = 0; s < HR_SIDES; s++)
        hr_side_free(&sides[s]);
    return status;
}

int hr_cmd_compare(int argc, char **argv)
{
    request asked = {.form = TEXT};
    hr_options_parse(&table, argc, argv, &asked);
    int status = asked.is_of_nodes ? nodes_compare(&asked) : recordings_compare(&asked);
    free(asked.names.items);
    free(asked.options.gates.items);
    return status;
}
