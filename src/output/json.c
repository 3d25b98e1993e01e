#include "output/json.h"

#include "base/words.h"

#include <math.h>
#include <stdlib.h>

struct hr_json {
    HR_ARRAY(char) closers; /* the closing bracket of each container that is open */
    bool is_empty;          /* the innermost has no value yet */
    hr_output out;
};

static inline void value_start(hr_json *json, const char *key)
{
    if (!json->is_empty)
        hr_output_put(&json->out, ",", 1);
    json->is_empty = false;
    if (key) {
        hr_output_json_string(&json->out, key);
        hr_output_put(&json->out, ":", 1);
    }
}

/* An object in an array starts a line, so that line-based tools can take a document apart. */
void hr_json_object_open(hr_json *json, const char *key)
{
    value_start(json, key);
    hr_output_text(&json->out, !key && json->closers.count ? "\n{" : "{");
    HR_PUSH(json->closers, '}');
    json->is_empty = true;
}

void hr_json_array_open(hr_json *json, const char *key)
{
    value_start(json, key);
    hr_output_put(&json->out, "[", 1);
    HR_PUSH(json->closers, ']');
    json->is_empty = true;
}

void hr_json_close(hr_json *json)
{
    hr_output_put(&json->out, &json->closers.items[--json->closers.count], 1);
    json->is_empty = false;
}

hr_json *hr_json_start(FILE *file)
{
    hr_json *json = hr_allocate(1, sizeof *json);
    json->out.out = file;
    json->is_empty = true;
    hr_json_object_open(json, NULL);
    return json;
}

void hr_json_finish(hr_json *json)
{
    hr_json_close(json);
    hr_output_put(&json->out, "\n", 1);
    hr_output_flush(&json->out);
    free(json->closers.items);
    free(json);
}

void hr_json_number(hr_json *json, const char *key, double value)
{
    value_start(json, key);
    hr_output_number(&json->out, value, "null");
}

void hr_json_precise(hr_json *json, const char *key, double value)
{
    value_start(json, key);
    hr_output_precise(&json->out, value, "null");
}

void hr_json_exact(hr_json *json, const char *key, double value)
{
    value_start(json, key);
    hr_output_text(&json->out, isfinite(value) ? hr_word_format("%.15g", value).text : "null");
}

void hr_json_flag(hr_json *json, const char *key, bool flag)
{
    value_start(json, key);
    hr_output_text(&json->out, flag ? "true" : "false");
}

void hr_json_null(hr_json *json, const char *key)
{
    hr_json_string(json, key, NULL);
}

void hr_json_string(hr_json *json, const char *key, const char *text)
{
    value_start(json, key);
    hr_output_json_string(&json->out, text);
}

void hr_json_take(hr_json *json, const char *key, char *text)
{
    hr_json_string(json, key, text);
    free(text);
}

void hr_json_strings(hr_json *json, const char *key, char *const *texts, size_t count)
{
    HR_JSON_ARRAY (json, key)
        for (size_t i = 0; i < count; i++)
            hr_json_string(json, NULL, texts[i]);
}

void hr_json_group(hr_json *json, const char *key, const char *const *names, const double *values,
                   size_t count)
{
    HR_JSON_OBJECT (json, key)
        for (size_t i = 0; i < count; i++) {
            value_start(json, NULL);
            hr_output_put(&json->out, "\"", 1);
            hr_output_text(&json->out, names[i]);
            hr_output_put(&json->out, "\":", 2);
            hr_output_number(&json->out, values[i], "null");
        }
}
