#include "base/files/json_text.h"

#include "base/memory.h"

#include <stdint.h>

json_t *hr_json_text_encode(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    value = json_array();
    for (; text && *text; text++)
        json_array_append_new(value, json_integer((unsigned char)*text));
    return value;
}

bool hr_json_text_decode(const json_t *value, char **text)
{
    if (json_is_string(value)) {
        *text = hr_string_copy(json_string_value(value));
        return true;
    }
    *text = hr_allocate(json_array_size(value) + 1, 1);
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_int_t byte = json_integer_value(json_array_get(value, i));
        if (byte < 1 || byte > UINT8_MAX)
            return false;
        (*text)[i] = (char)byte;
    }
    return json_is_array(value);
}
