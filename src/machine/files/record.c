#include "machine/files/record.h"

#include <math.h>
#include <string.h>

enum { COUNT_LIMIT = 1 << 24 };

/* NULL for a value that is unknown, or text that is not UTF-8. */
static json_t *field_write(const hr_record_field *f, const void *at)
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
    case INDEX:
        return json_integer((json_int_t)(*(const size_t *)at));
    case REAL:
        return *(const double *)at > 0 ? json_real(*(const double *)at) : NULL;
    default:
        return json_string(f->names[*(const unsigned *)at]);
    }
}

json_t *hr_record_write(const hr_record_field *fields, const void *record)
{
    json_t *object = json_object();
    for (const hr_record_field *f = fields; f->key; f++) {
        json_t *value = field_write(f, (const char *)record + f->offset);
        json_object_set_new(object, f->key, value ? value : json_null());
    }
    return object;
}

static const char *const expectations[] = {
    [TEXT] = "a string",
    [FLAG] = "true or false",
    [COUNT] = "a whole number from 1 to 16777216",
    [SIZE] = "a whole number above 0",
    [INDEX] = "a whole number from 0 up",
    [REAL] = "a number above 0",
    [CHOICE] = "a string",
};

static hr_row_outcome choice_read(const hr_record_field *f, const char *text, unsigned *choice)
{
    for (*choice = 0; *choice < f->name_count; ++*choice)
        if (strcmp(text, f->names[*choice]) == 0)
            return HR_ROW_READ;
    return HR_ROW_FOREIGN;
}

static hr_row_outcome field_read(const hr_record_field *f, const json_t *value, void *at)
{
    if (!value || json_is_null(value))
        return f->required ? HR_ROW_WRONG : HR_ROW_READ;
    const char *text = json_string_value(value);
    double number = json_number_value(value);
    bool whole =
        json_is_number(value) && number >= (f->type == INDEX ? 0 : 1) && number == floor(number);
    if (f->type == CHOICE && text)
        return choice_read(f, text, at);
    if (f->type == TEXT && text)
        *(char **)at = hr_string_copy(text);
    else if (f->type == FLAG && json_is_boolean(value))
        *(bool *)at = json_is_true(value);
    else if (f->type == COUNT && whole && number <= COUNT_LIMIT)
        *(int *)at = (int)number;
    else if ((f->type == SIZE || f->type == INDEX) && whole && number < 0x1p62)
        *(size_t *)at = (size_t)number;
    else if (f->type == REAL && number > 0)
        *(double *)at = number;
    else
        return HR_ROW_WRONG;
    return HR_ROW_READ;
}

hr_row_outcome hr_record_read(const hr_record_field *fields, const json_t *object, void *record,
                              hr_error *why)
{
    for (const hr_record_field *f = fields; f->key; f++) {
        hr_row_outcome result =
            field_read(f, json_object_get(object, f->key), (char *)record + f->offset);
        if (result == HR_ROW_WRONG)
            hr_error_set(why, "\"%s\" must be %s", f->key, expectations[f->type]);
        if (result == HR_ROW_FOREIGN)
            hr_error_set(why, "%s \"%.40s\" is not known", f->key,
                         json_string_value(json_object_get(object, f->key)));
        if (result != HR_ROW_READ)
            return result;
    }
    return HR_ROW_READ;
}
