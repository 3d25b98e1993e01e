/* JSON, written as it comes, so that its size does not matter. The writer owns every bracket and
 * comma. A value in an object has a key; in an array its key is NULL. */
#ifndef HR_OUTPUT_JSON_H
#define HR_OUTPUT_JSON_H

#include "base/string_list.h"
#include "output/output.h"

#include <stdbool.h>

typedef struct hr_json hr_json;

/* A document is one object. Finishing it closes that, and frees the writer. */
hr_json *hr_json_start(FILE *file);
void hr_json_finish(hr_json *json);

/* What is not finite is null. The figures are those of hr_output_number() and _precise(). */
void hr_json_number(hr_json *json, const char *key, double value);
void hr_json_precise(hr_json *json, const char *key, double value);
void hr_json_exact(hr_json *json, const char *key, double value); /* to 15 figures */
void hr_json_flag(hr_json *json, const char *key, bool flag);
void hr_json_null(hr_json *json, const char *key);

/* NULL is null. The second frees its text. */
void hr_json_string(hr_json *json, const char *key, const char *text);
void hr_json_take(hr_json *json, const char *key, char *text);

void hr_json_strings(hr_json *json, const char *key, char *const *texts, size_t count);

/* An object of numbers. Its names are Headroom's own, never a user's: they are most of a report's
 * keys, and are written without escapes. */
void hr_json_group(hr_json *json, const char *key, const char *const *names, const double *values,
                   size_t count);

/* The statement after one of these writes the contents. Leave it only by its end or by `continue`,
 * never by `break` or `return`. */
#define HR_JSON_OBJECT(json, key) HR_JSON_BLOCK(json, key, hr_json_object_open, __COUNTER__)
#define HR_JSON_ARRAY(json, key) HR_JSON_BLOCK(json, key, hr_json_array_open, __COUNTER__)

/* An array with an object for each item of an HR_ARRAY. The statement writes its members. */
#define HR_JSON_EACH(json, key, item, array)                                                       \
    HR_JSON_ARRAY (json, key)                                                                      \
        HR_EACH (item, array)                                                                      \
            HR_JSON_OBJECT (json, NULL)

/* For the macros above, and for sheets. */
void hr_json_object_open(hr_json *json, const char *key);
void hr_json_array_open(hr_json *json, const char *key);
void hr_json_close(hr_json *json);

#define HR_JSON_BLOCK(json, key, open, id) HR_JSON_ONCE(json, key, open, id)
#define HR_JSON_ONCE(json, key, open, id)                                                          \
    for (bool inside_##id = (open(json, key), true); inside_##id;                                  \
         inside_##id = (hr_json_close(json), false))

#endif
