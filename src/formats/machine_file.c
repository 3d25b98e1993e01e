#include "formats/machine_file.h"

#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_LIMIT_BYTES = 16 << 20, COUNT_LIMIT = 1 << 24 };

/* One description of each record drives both the writer and the reader. */
typedef enum { TEXT, FLAG, COUNT, SIZE, REAL, CHOICE } field_type;

typedef struct {
    const char *key; /* NULL ends a record */
    field_type type;
    bool required;
    size_t offset;
    const char *const *names; /* of a CHOICE */
    size_t name_count;
} field;

#define KEY(record, member) .key = #member, .offset = offsetof(record, member)
#define NAMES(list) .type = CHOICE, .required = true, .names = (list), .name_count = HR_LENGTH(list)

typedef struct {
    hr_level level;
    hr_cache cache;
} cache_row;

typedef struct {
    hr_level level;
    double latency_s;
} latency_row;

static const field machine_fields[] = {
    {KEY(hr_machine, name), .type = TEXT},
    {KEY(hr_machine, host), .type = TEXT},
    {KEY(hr_machine, measured_at_s), .type = REAL},
    {KEY(hr_machine, disturbed), .type = FLAG},
    {KEY(hr_machine, attempts), .type = COUNT},
    {KEY(hr_machine, cpus), .type = TEXT},
    {KEY(hr_machine, cores), .type = COUNT},
    {KEY(hr_machine, threads), .type = COUNT},
    {KEY(hr_machine, packages), .type = COUNT},
    {KEY(hr_machine, numa_nodes), .type = COUNT},
    {KEY(hr_machine, core_kinds), .type = COUNT},
    {KEY(hr_machine, cpu_quota), .type = REAL},
    {KEY(hr_machine, memory_bytes), .type = SIZE},
    {KEY(hr_machine, clock_hz), .type = REAL},
    {KEY(hr_machine, flops_per_cycle), .type = REAL},
    {0},
};

static const field cache_fields[] = {
    {KEY(cache_row, level), NAMES(hr_level_names)},
    {"size_bytes", SIZE, false, offsetof(cache_row, cache.size_bytes), NULL, 0},
    {"effective_bytes", SIZE, false, offsetof(cache_row, cache.effective_bytes), NULL, 0},
    {"line_bytes", SIZE, false, offsetof(cache_row, cache.line_bytes), NULL, 0},
    {"ways", COUNT, false, offsetof(cache_row, cache.ways), NULL, 0},
    {"instances", COUNT, false, offsetof(cache_row, cache.instances), NULL, 0},
    {0},
};

static const field peak_fields[] = {
    {KEY(hr_peak, precision), NAMES(hr_peak_precision_names)},
    {"isa", .offset = offsetof(hr_peak, width), NAMES(hr_isa_names)},
    {KEY(hr_peak, kernel), NAMES(hr_peak_kernel_names)},
    {KEY(hr_peak, threads), .type = COUNT, .required = true},
    {KEY(hr_peak, flops_per_s), .type = REAL, .required = true},
    {0},
};

static const field bandwidth_fields[] = {
    {KEY(hr_bandwidth, level), NAMES(hr_level_names)},
    {KEY(hr_bandwidth, kernel), NAMES(hr_stream_kernel_names)},
    {KEY(hr_bandwidth, threads), .type = COUNT, .required = true},
    {KEY(hr_bandwidth, bytes_per_s), .type = REAL, .required = true},
    {KEY(hr_bandwidth, working_set_bytes), .type = SIZE},
    {0},
};

static const field latency_fields[] = {
    {KEY(latency_row, level), NAMES(hr_level_names)},
    {KEY(latency_row, latency_s), .type = REAL, .required = true},
    {0},
};

static const field curve_fields[] = {
    {KEY(hr_curve_point, working_set_bytes), .type = SIZE, .required = true},
    {KEY(hr_curve_point, bytes_per_s), .type = REAL},
    {KEY(hr_curve_point, latency_s), .type = REAL},
    {0},
};

/* Writing. */

/* NULL for a value that is unknown, or text that is not UTF-8. */
static json_t *field_write(const field *f, const void *at)
{
    switch (f->type) {
    case TEXT:
        return json_string(*(char *const *)at);
    case FLAG:
        return json_boolean(*(const bool *)at);
    case COUNT:
        return *(const int *)at ? json_integer(*(const int *)at) : NULL;
    case SIZE:
        return *(const size_t *)at ? json_integer((json_int_t)(*(const size_t *)at)) : NULL;
    case REAL:
        return *(const double *)at > 0 ? json_real(*(const double *)at) : NULL;
    default:
        return json_string(f->names[*(const unsigned *)at]);
    }
}

static json_t *record_write(const field *fields, const void *record)
{
    json_t *object = json_object();
    for (const field *f = fields; f->key; f++) {
        json_t *value = field_write(f, (const char *)record + f->offset);
        json_object_set_new(object, f->key, value ? value : json_null());
    }
    return object;
}

static void row_append(json_t *root, const char *section, json_t *row)
{
    if (!json_object_get(root, section))
        json_object_set_new(root, section, json_array());
    json_array_append_new(json_object_get(root, section), row);
}

/* These follow from the rest. They are there for scripts, and are never read back. */
static void derived_write(json_t *root, const hr_machine *machine)
{
    double theoretical = hr_machine_theoretical_peak(machine, machine->cores);
    json_object_set_new(root, "theoretical_flops_per_s",
                        theoretical > 0 ? json_real(theoretical) : json_null());
    for (int threads = 1; threads; threads = threads < machine->threads ? machine->threads : 0)
        for (hr_fp_precision precision = 0; precision <= HR_FP_F32; precision++)
            for (hr_level level = 0; level < HR_LEVELS; level++) {
                double ridge = hr_machine_ridge(machine, precision, level, threads);
                if (isfinite(ridge))
                    row_append(root, "ridges",
                               json_pack("{ss ss si sf}", "precision",
                                         hr_peak_precision_names[precision], "level",
                                         hr_level_names[level], "threads", threads,
                                         "flops_per_byte", ridge));
            }
}

json_t *hr_machine_to_json(const hr_machine *machine)
{
    json_t *root = json_pack("{si}", "format", HR_MACHINE_FORMAT);
    json_object_update_new(root, record_write(machine_fields, machine));
    json_object_set_new(root, "notes", json_array());
    HR_EACH (note, machine->notes)
        row_append(root, "notes", json_string(*note));
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++) {
        cache_row row = {level, machine->caches[level]};
        if (row.cache.size_bytes || row.cache.effective_bytes)
            row_append(root, "caches", record_write(cache_fields, &row));
    }
    HR_EACH (peak, machine->peaks)
        row_append(root, peak->kernel < HR_PEAK_DIV ? "peaks" : "divides",
                   record_write(peak_fields, peak));
    HR_EACH (bandwidth, machine->bandwidths)
        row_append(root, "bandwidths", record_write(bandwidth_fields, bandwidth));
    for (hr_level level = 0; level < HR_LEVELS; level++) {
        latency_row row = {level, machine->latency_s[level]};
        if (row.latency_s > 0)
            row_append(root, "latencies", record_write(latency_fields, &row));
    }
    HR_EACH (point, machine->curve)
        row_append(root, "curve", record_write(curve_fields, point));
    derived_write(root, machine);
    return root;
}

char *hr_machine_to_text(const hr_machine *machine)
{
    json_t *root = hr_machine_to_json(machine);
    char *json = json_dumps(root, JSON_INDENT(1));
    char *text = hr_string_format("%s\n", json);
    free(json);
    json_decref(root);
    return text;
}

bool hr_machine_file_write(const char *path, const hr_machine *machine, hr_error *error)
{
    char *text = hr_machine_to_text(machine);
    bool ok = hr_file_replace(path, text, strlen(text), error);
    free(text);
    return ok;
}

/* Reading. */

typedef enum { READ, FOREIGN, WRONG } outcome; /* FOREIGN: a row from a later version */

static const char *const expectations[] = {
    [TEXT] = "a string",
    [FLAG] = "true or false",
    [COUNT] = "a whole number from 1 to 16777216",
    [SIZE] = "a whole number above 0",
    [REAL] = "a number above 0",
    [CHOICE] = "a string",
};

static outcome choice_read(const field *f, const char *text, unsigned *choice)
{
    for (*choice = 0; *choice < f->name_count; ++*choice)
        if (strcmp(text, f->names[*choice]) == 0)
            return READ;
    return FOREIGN;
}

static outcome field_read(const field *f, const json_t *value, void *at)
{
    if (!value || json_is_null(value))
        return f->required ? WRONG : READ;
    const char *text = json_string_value(value);
    double number = json_number_value(value);
    bool whole = number >= 1 && number == floor(number);
    if (f->type == CHOICE && text)
        return choice_read(f, text, at);
    if (f->type == TEXT && text)
        *(char **)at = hr_string_copy(text);
    else if (f->type == FLAG && json_is_boolean(value))
        *(bool *)at = json_is_true(value);
    else if (f->type == COUNT && whole && number <= COUNT_LIMIT)
        *(int *)at = (int)number;
    else if (f->type == SIZE && whole && number < 0x1p62)
        *(size_t *)at = (size_t)number;
    else if (f->type == REAL && number > 0)
        *(double *)at = number;
    else
        return WRONG;
    return READ;
}

static outcome record_read(const field *fields, const json_t *object, void *record, hr_error *why)
{
    for (const field *f = fields; f->key; f++) {
        outcome result = field_read(f, json_object_get(object, f->key), (char *)record + f->offset);
        if (result == WRONG)
            hr_error_set(why, "\"%s\" must be %s", f->key, expectations[f->type]);
        if (result == FOREIGN)
            hr_error_set(why, "%s \"%.40s\" is not known", f->key,
                         json_string_value(json_object_get(object, f->key)));
        if (result != READ)
            return result;
    }
    return READ;
}

static outcome note_read(const json_t *row, hr_machine *machine, hr_error *why)
{
    if (!json_is_string(row)) {
        hr_error_set(why, "a note must be a string");
        return WRONG;
    }
    HR_PUSH(machine->notes, hr_string_copy(json_string_value(row)));
    return READ;
}

static outcome cache_read(const json_t *row, hr_machine *machine, hr_error *why)
{
    cache_row cache = {0};
    outcome result = record_read(cache_fields, row, &cache, why);
    if (result == READ && cache.level != HR_LEVEL_MEMORY)
        machine->caches[cache.level] = cache.cache;
    return result;
}

static outcome peak_read(const json_t *row, hr_machine *machine, hr_error *why)
{
    hr_peak peak = {0};
    outcome result = record_read(peak_fields, row, &peak, why);
    if (result == READ)
        HR_PUSH(machine->peaks, peak);
    return result;
}

static outcome bandwidth_read(const json_t *row, hr_machine *machine, hr_error *why)
{
    hr_bandwidth bandwidth = {0};
    outcome result = record_read(bandwidth_fields, row, &bandwidth, why);
    if (result == READ)
        HR_PUSH(machine->bandwidths, bandwidth);
    return result;
}

static outcome latency_read(const json_t *row, hr_machine *machine, hr_error *why)
{
    latency_row latency = {0};
    outcome result = record_read(latency_fields, row, &latency, why);
    if (result == READ)
        machine->latency_s[latency.level] = latency.latency_s;
    return result;
}

static outcome point_read(const json_t *row, hr_machine *machine, hr_error *why)
{
    hr_curve_point point = {0, NAN, NAN};
    outcome result = record_read(curve_fields, row, &point, why);
    if (result == READ)
        HR_PUSH(machine->curve, point);
    return result;
}

static const struct section {
    const char *key;
    outcome (*row_read)(const json_t *row, hr_machine *machine, hr_error *why);
} sections[] = {
    {"notes", note_read},   {"caches", cache_read},         {"peaks", peak_read},
    {"divides", peak_read}, {"bandwidths", bandwidth_read}, {"latencies", latency_read},
    {"curve", point_read},
};

#define REMEDY "; correct it, or write a new file with `headroom machine -o FILE`"

static bool section_read(const char *path, const struct section *s, const json_t *rows,
                         hr_machine *machine, hr_error *error)
{
    if (rows && !json_is_null(rows) && !json_is_array(rows))
        return hr_fail(error, "%s: \"%s\" must be an array" REMEDY, path, s->key);
    size_t foreign = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        hr_error why;
        outcome result = s->row_read(json_array_get(rows, i), machine, &why);
        if (result == WRONG)
            return hr_fail(error, "%s: %s[%zu]: %s" REMEDY, path, s->key, i, why.message);
        /* It may as well be a slip of the keyboard, so the first is told of. */
        if (result == FOREIGN && !foreign++)
            HR_PUSH(machine->notes, hr_string_format("Passed over %s[%zu] and any like it: %s.",
                                                     s->key, i, why.message));
    }
    return true;
}

static bool root_read(const char *path, const json_t *root, hr_machine *machine, hr_error *error)
{
    double format = json_number_value(json_object_get(root, "format"));
    if (format < 1 || format != floor(format) || json_object_get(root, "functions"))
        return hr_fail(
            error,
            "%s: not a machine file with \"format\": 1; `headroom machine -o FILE` writes one",
            path);
    if (format > HR_MACHINE_FORMAT)
        return hr_fail(error, "%s: format %.0f needs a newer Headroom", path, format);
    hr_error why;
    if (record_read(machine_fields, root, machine, &why) == WRONG)
        return hr_fail(error, "%s: %s" REMEDY, path, why.message);
    for (const struct section *s = sections; s < sections + HR_LENGTH(sections); s++)
        if (!section_read(path, s, json_object_get(root, s->key), machine, error))
            return false;
    return true;
}

static json_t *json_read(const char *path, hr_error *error)
{
    hr_mapped_file file;
    if (!hr_file_map(path, &file, error))
        return NULL;
    json_t *root = NULL;
    if (file.size > FILE_LIMIT_BYTES) {
        hr_error_set(error, "%s: over 16 MiB, which is too large for a machine file", path);
    } else {
        const char *text = file.size ? (const char *)file.bytes : "";
        size_t mark_bytes = file.size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        json_error_t syntax;
        root = json_loadb(text + mark_bytes, file.size - mark_bytes, 0, &syntax);
        if (!root)
            hr_error_set(error, "%s:%d: %s" REMEDY, path, syntax.line, syntax.text);
    }
    hr_file_unmap(&file);
    return root;
}

bool hr_machine_file_read(const char *path, hr_machine *machine, hr_error *error)
{
    *machine = hr_machine_unknown();
    json_t *root = json_read(path, error);
    bool ok = root && root_read(path, root, machine, error);
    json_decref(root);
    if (!ok)
        hr_machine_free(machine);
    return ok;
}
