#include "scale/files/study_file.h"

#include "base/file.h"
#include "base/files/json_file.h"
#include "base/files/json_text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A reader of format 1 would run the masks. */
enum { FORMAT = 1, MASKED_FORMAT = 2, MOST_BYTES = 64 << 20 };

static bool json_store(const char *path, json_t *root, hr_error *error)
{
    char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(10));
    bool ok = text ? hr_file_replace_private(path, text, strlen(text), error)
                   : hr_fail(error, "cannot write %s: out of memory", path);
    free(text);
    json_decref(root);
    return ok;
}

bool hr_study_order_write(const char *path, const hr_study_order *order, hr_error *error)
{
    json_t *arguments = json_array();
    for (char *const *word = order->arguments.items; *word; word++)
        json_array_append_new(arguments, hr_json_text_encode(*word));
    return json_store(path,
                      json_pack("{si so so ss}", "format",
                                order->is_masked ? MASKED_FORMAT : FORMAT, "arguments", arguments,
                                "directory", hr_json_text_encode(order->directory), "stamp",
                                order->stamp),
                      error);
}

bool hr_study_order_read(const char *path, hr_study_order *order, hr_error *error)
{
    *order = (hr_study_order){0};
    json_t *root = hr_json_file_read(path, MOST_BYTES, "copy it again", error);
    if (!root)
        return false;
    const json_t *arguments = json_object_get(root, "arguments");
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    order->is_masked = format == MASKED_FORMAT;
    bool ok = (format == FORMAT || order->is_masked) && json_array_size(arguments) > 1 &&
              hr_json_text_decode(json_object_get(root, "directory"), &order->directory) &&
              hr_json_text_decode(json_object_get(root, "stamp"), &order->stamp);
    for (size_t i = 0; ok && i < json_array_size(arguments); i++) {
        char *word;
        ok = hr_json_text_decode(json_array_get(arguments, i), &word);
        HR_PUSH(order->arguments, word);
    }
    HR_PUSH(order->arguments, NULL);
    json_decref(root);
    return ok || hr_fail(error, "%s is damaged, or from a newer Headroom", path);
}

void hr_study_order_free(hr_study_order *order)
{
    hr_strings_free(&order->arguments);
    free(order->directory);
    free(order->stamp);
    *order = (hr_study_order){0};
}

bool hr_study_runs_write(const char *path, const hr_study_point *point, hr_error *error)
{
    json_t *times = json_array();
    HR_EACH (time_s, point->times_s)
        json_array_append_new(times, json_real(*time_s));
    return json_store(path,
                      json_pack("{so si sf sf si sb sb sb sb ss? ss?}", "times_s", times,
                                "disturbed_runs", point->disturbed_runs, "disturbed_s",
                                point->disturbed_s, "memory_bytes", point->memory_bytes, "failures",
                                point->failures, "timed_out", point->timed_out, "oversubscribed",
                                point->oversubscribed, "recorded", point->recorded,
                                "record_disturbed", point->record_disturbed, "failure",
                                point->failure, "record_failure", point->record_failure),
                      error);
}

static char *text_get(const json_t *root, const char *key)
{
    const char *text = json_string_value(json_object_get(root, key));
    return text ? hr_string_copy(text) : NULL;
}

bool hr_study_runs_read(const char *path, hr_study_point *point, hr_error *error)
{
    if (access(path, F_OK) != 0)
        return true;
    json_t *root = hr_json_file_read(path, MOST_BYTES, "remove it, and resume the study", error);
    if (!root)
        return false;
    const json_t *times = json_object_get(root, "times_s");
    point->failures = (int)json_integer_value(json_object_get(root, "failures"));
    point->memory_bytes = json_number_value(json_object_get(root, "memory_bytes"));
    json_int_t disturbed_runs = json_integer_value(json_object_get(root, "disturbed_runs"));
    point->disturbed_runs = (int)disturbed_runs;
    point->disturbed_s = json_number_value(json_object_get(root, "disturbed_s"));
    point->timed_out = json_is_true(json_object_get(root, "timed_out"));
    point->oversubscribed = json_is_true(json_object_get(root, "oversubscribed"));
    point->recorded = json_is_true(json_object_get(root, "recorded"));
    point->record_disturbed = json_is_true(json_object_get(root, "record_disturbed"));
    point->failure = text_get(root, "failure");
    point->record_failure = text_get(root, "record_failure");
    bool ok = json_is_array(times) && point->failures >= 0 && !point->failures == !point->failure;
    ok = ok && disturbed_runs >= 0 && disturbed_runs < INT_MAX / 2 &&
         (!disturbed_runs || point->disturbed_s > 0);
    for (size_t i = 0; ok && i < json_array_size(times); i++) {
        double time_s = json_number_value(json_array_get(times, i));
        ok = time_s > 0;
        HR_PUSH(point->times_s, time_s);
    }
    json_decref(root);
    return ok || hr_fail(error, "%s is damaged; remove it, and resume the study", path);
}
