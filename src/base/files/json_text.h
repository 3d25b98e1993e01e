/* JSON holds only Unicode, so text that is not UTF-8 becomes an array of its bytes. */
#ifndef HR_BASE_FILES_JSON_TEXT_H
#define HR_BASE_FILES_JSON_TEXT_H

#include <jansson.h>
#include <stdbool.h>

json_t *hr_json_text_encode(const char *text); /* NULL is null */

/* The caller frees `*text` either way. */
bool hr_json_text_decode(const json_t *value, char **text);

#endif
