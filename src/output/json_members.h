/* The members of a JSON object, for the files that write parts of one. */
#ifndef HR_OUTPUT_JSON_MEMBERS_H
#define HR_OUTPUT_JSON_MEMBERS_H

#include "output/output.h"

#include <stdbool.h>

/* Starts an object, up to the value of its first member. */
static inline void object_open(hr_output *stream, const char *key)
{
    hr_output_text(stream, "{\"");
    hr_output_text(stream, key);
    hr_output_text(stream, "\":");
}

/* The same for an item of an array, on a line of its own. */
static inline void item_open(hr_output *stream, bool is_first, const char *key)
{
    hr_output_text(stream, is_first ? "\n" : ",\n");
    object_open(stream, key);
}

/* Starts a member of an object that has one already. */
static inline void key_write(hr_output *stream, const char *key)
{
    hr_output_text(stream, ",\"");
    hr_output_text(stream, key);
    hr_output_text(stream, "\":");
}

static inline void number_write(hr_output *stream, const char *key, double value)
{
    key_write(stream, key);
    hr_output_number(stream, value, "null");
}

static inline void string_write(hr_output *stream, const char *key, const char *text)
{
    key_write(stream, key);
    hr_output_json_string(stream, text);
}

static inline void flag_write(hr_output *stream, const char *key, bool flag)
{
    key_write(stream, key);
    hr_output_text(stream, flag ? "true" : "false");
}

static inline void strings_write(hr_output *stream, const char *key, char *const *texts,
                                 size_t count)
{
    key_write(stream, key);
    hr_output_text(stream, "[");
    for (size_t i = 0; i < count; i++) {
        hr_output_text(stream, i ? "," : "");
        hr_output_json_string(stream, texts[i]);
    }
    hr_output_text(stream, "]");
}

static inline void group_write(hr_output *stream, const char *key, const char *const *names,
                               const double *values, size_t count)
{
    key_write(stream, key);
    for (size_t i = 0; i < count; i++) {
        hr_output_put(stream, i ? ",\"" : "{\"", 2);
        hr_output_text(stream, names[i]);
        hr_output_text(stream, "\":");
        hr_output_number(stream, values[i], "null");
    }
    hr_output_text(stream, "}");
}

#endif
