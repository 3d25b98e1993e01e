#include "compare/nodes/files/ratings_file.h"

#include "base/files/json_file.h"
#include "base/words.h"
#include "machine/files/machine_file.h"

#include <math.h>

#define REMEDY "give what `headroom bench --json` or `headroom machine -o FILE` wrote"

enum { MOST_BYTES = 16 << 20 };

/* A result is rated by the first of these that it has. Its roof names the rate that is its score.
 */
static const struct score {
    const char *mark, *key, *unit;
} scores[] = {
    {"roof_flops_per_s", "flops_per_s", "FLOP/s"},
    {"roof_bytes_per_s", "bytes_per_s", "B/s"},
    {"roof_interactions_per_s", "interactions_per_s", "/s"},
    {"bytes_per_s", "bytes_per_s", "B/s"},
    {"latency_s", "latency_s", "s"},
};

static hr_rating_state state_of(const json_t *result, double value)
{
    if (json_is_false(json_object_get(result, "valid")))
        return HR_RATING_WRONG;
    if (json_is_true(json_object_get(result, "disturbed")))
        return HR_RATING_DISTURBED;
    return value > 0 ? HR_RATED : HR_RATING_ABSENT;
}

static bool result_add(const json_t *result, hr_ratings *ratings)
{
    const char *benchmark = json_string_value(json_object_get(result, "benchmark"));
    const char *variant = json_string_value(json_object_get(result, "variant"));
    const struct score *score = scores;
    while (score < scores + HR_LENGTH(scores) && !json_object_get(result, score->mark))
        score++;
    if (!benchmark || !variant || score == scores + HR_LENGTH(scores))
        return false;
    double value = json_number_value(json_object_get(result, score->key));
    hr_rating_state state = state_of(result, value);
    HR_PUSH(*ratings,
            (hr_rating){.name = hr_string_format("%s%s%s", benchmark, *variant ? " " : "", variant),
                        .size = json_number_value(json_object_get(result, "size")),
                        .ranks = json_number_value(json_object_get(result, "ranks")),
                        .unit = score->unit,
                        .value = state == HR_RATED ? value : NAN,
                        .state = state});
    return true;
}

static bool bench_add(const char *path, const json_t *root, hr_ratings *ratings, hr_error *error)
{
    if (json_integer_value(json_object_get(root, "format")) > 1)
        return hr_fail(error, "%s: its format is newer than this Headroom reads; upgrade it", path);
    const json_t *results = json_object_get(root, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        if (!result_add(json_array_get(results, i), ratings))
            return hr_fail(error, "%s: result %zu lacks its name or its rate; " REMEDY, path,
                           i + 1);
    return true;
}

/* Takes over the name. */
static void figure_add(hr_ratings *ratings, char *name, const char *unit, double value)
{
    if (value > 0)
        HR_PUSH(*ratings, (hr_rating){.name = name, .unit = unit, .value = value});
    else
        free(name);
}

static char *team_name(const char *what, const char *roof, int threads)
{
    return hr_string_format("%s %s, %s", what, roof, hr_word_plural(threads, "thread").text);
}

/* A roof is its best kernel, as pairing keeps the best of a name. */
static void roofs_add(const hr_machine *machine, hr_ratings *ratings)
{
    HR_EACH (peak, machine->peaks)
        if (peak->kernel != HR_PEAK_DIV && peak->kernel != HR_PEAK_SQRT)
            figure_add(ratings,
                       team_name(hr_peak_precision_names[peak->precision], "peak", peak->threads),
                       "FLOP/s", peak->flops_per_s);
    HR_EACH (rate, machine->bandwidths)
        figure_add(ratings, team_name(hr_level_names[rate->level], "bandwidth", rate->threads),
                   "B/s", rate->bytes_per_s);
    for (hr_level level = 0; level < HR_LEVELS; level++)
        figure_add(ratings, hr_string_format("%s latency", hr_level_names[level]), "s",
                   machine->latency_s[level]);
}

static void messages_add(const hr_machine *machine, hr_ratings *ratings)
{
    HR_EACH (message, machine->parallel.message_times)
        HR_PUSH(*ratings,
                (hr_rating){.name = hr_string_format("%s messages, %s",
                                                     hr_mpi_library_names[message->route.mpi],
                                                     hr_node_link_names[message->route.link]),
                            .size = (double)message->bytes,
                            .unit = "s",
                            .value = message->time_s});
}

static void devices_add(const hr_machine *machine, hr_ratings *ratings)
{
    HR_EACH (device, machine->parallel.devices) {
        ptrdiff_t number = device - machine->parallel.devices.items;
        figure_add(ratings, hr_string_format("device %td f64 peak", number), "FLOP/s",
                   device->f64_flops_per_s);
        figure_add(ratings, hr_string_format("device %td f32 peak", number), "FLOP/s",
                   device->f32_flops_per_s);
        figure_add(ratings, hr_string_format("device %td bandwidth", number), "B/s",
                   device->bytes_per_s);
    }
}

static bool machine_add(const char *path, hr_ratings *ratings, hr_error *error)
{
    hr_machine machine;
    if (!hr_machine_file_read(path, &machine, error))
        return false;
    size_t first = ratings->count;
    roofs_add(&machine, ratings);
    messages_add(&machine, ratings);
    devices_add(&machine, ratings);
    for (size_t i = first; machine.disturbed && i < ratings->count; i++) {
        ratings->items[i].state = HR_RATING_DISTURBED;
        ratings->items[i].value = NAN;
    }
    hr_machine_free(&machine);
    return true;
}

bool hr_ratings_file_read(const char *path, hr_ratings *ratings, hr_node_result_kind *kind,
                          hr_error *error)
{
    json_t *root = hr_json_file_read(path, MOST_BYTES, REMEDY, error);
    if (!root)
        return false;
    size_t count_before = ratings->count;
    *kind = json_object_get(root, "benchmark") ? HR_NODE_BENCH : HR_NODE_MACHINE;
    bool ok = *kind == HR_NODE_BENCH ? bench_add(path, root, ratings, error)
                                     : machine_add(path, ratings, error);
    json_decref(root);
    return ok &&
           (ratings->count > count_before || hr_fail(error, "%s: it has no rates; " REMEDY, path));
}
