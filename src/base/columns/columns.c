#include "base/columns/columns.h"

#include "base/words.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

enum { SHOWN_COLUMNS = 40, LONGEST_LIST = 200, MOST_TOLD = 24 };

void hr_columns_add(hr_input_columns *columns, const char *name)
{
    HR_PUSH(columns->all, (hr_input_column){.name = hr_string_copy(name), .role = HR_ROLE_OPEN});
}

void hr_columns_free(hr_input_columns *columns)
{
    HR_EACH (column, columns->all) {
        free(column->name);
        free(column->unit);
    }
    free(columns->all.items);
    hr_strings_free(&columns->notes);
    free(columns->option);
    free(columns->unit);
    free(columns->doubts);
    *columns = (hr_input_columns){0};
}

size_t hr_column_named(const hr_input_columns *columns, const char *name)
{
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    if (!*end && number >= 1 && number <= columns->all.count)
        return number - 1;
    for (size_t i = 0; *name && i < columns->all.count; i++)
        if (strcmp(columns->all.items[i].name, name) == 0)
            return i;
    for (size_t i = 0; *name && i < columns->all.count; i++)
        if (strcasecmp(columns->all.items[i].name, name) == 0)
            return i;
    return HR_NO_COLUMN;
}

size_t hr_column_of(const hr_input_columns *columns, int role)
{
    for (size_t i = 0; i < columns->all.count; i++)
        if (columns->all.items[i].role == role)
            return i;
    return HR_NO_COLUMN;
}

bool hr_role_is_open(const hr_input_columns *columns, int role)
{
    return hr_column_of(columns, role) == HR_NO_COLUMN && !(columns->absent & 1U << role);
}

static hr_label quoted(const char *text)
{
    hr_label label = {"\""};
    stpcpy(stpcpy(label.text + 1, hr_label_of(text, SHOWN_COLUMNS).text), "\"");
    return label;
}

hr_label hr_column_shown(const hr_input_columns *columns, size_t column)
{
    hr_label label = quoted(columns->all.items[column].name);
    if (!*columns->all.items[column].name)
        snprintf(label.text, sizeof label.text, "column %zu", column + 1);
    return label;
}

void hr_column_list_add(char **list, const hr_input_columns *columns, size_t column)
{
    if (!*list || strlen(*list) < LONGEST_LIST)
        hr_string_append(list, "%s%s", *list ? ", " : "", hr_column_shown(columns, column).text);
    else if (!hr_ends_with(*list, "..."))
        hr_string_append(list, ", ...");
}

static bool role_refuse(const hr_roles *roles, const char *word, hr_error *error)
{
    char *known = NULL;
    for (int role = 0; role < roles->count; role++)
        hr_string_append(&known, "%s, ", roles->names[role]);
    hr_error_set(error,
                 "--columns does not know %s; it takes %signore, %sdecimal=point and "
                 "decimal=comma",
                 quoted(word).text, known, roles->takes_unit ? "unit, " : "");
    free(known);
    return false;
}

static bool column_refuse(const hr_input_columns *columns, const char *name, hr_error *error)
{
    char *known = NULL;
    for (size_t i = 0; i < columns->all.count; i++)
        hr_column_list_add(&known, columns, i);
    hr_error_set(error,
                 "--columns asks for %s, and the table has %s; give a name, or a number "
                 "from 1 to %zu",
                 quoted(name).text, known ? known : "none", columns->all.count);
    free(known);
    return false;
}

static bool role_choose(hr_input_columns *columns, const char *word, const char *name,
                        hr_error *error)
{
    const hr_roles *roles = columns->roles;
    bool ignores = strcasecmp(word, "ignore") == 0 || strcmp(word, "-") == 0;
    int role = (int)hr_string_place(word, roles->names, (unsigned)roles->count);
    size_t column = hr_column_named(columns, name);
    if (!ignores && role == roles->count)
        return role_refuse(roles, word, error);
    if (!ignores && column == HR_NO_COLUMN && strcmp(name, "none") == 0) {
        columns->absent |= 1U << role;
        return true;
    }
    if (column == HR_NO_COLUMN)
        return column_refuse(columns, name, error);
    size_t earlier = hr_column_of(columns, role);
    if (earlier != HR_NO_COLUMN && earlier != column && !(roles->repeatable & 1U << role))
        return hr_fail(error, "--columns gives %s twice; keep one", roles->names[role]);
    columns->all.items[column].role = ignores ? HR_ROLE_IGNORED : role;
    columns->all.items[column].is_chosen = true;
    return true;
}

static char *trimmed(char *text)
{
    for (char *end = text + strlen(text); end > text && end[-1] == ' ';)
        *--end = '\0';
    return text + strspn(text, " ");
}

static bool item_apply(hr_input_columns *columns, char *item, size_t place, hr_error *error)
{
    const char *word = trimmed(strsep(&item, "="));
    if (!item)
        return role_choose(columns, word, hr_word_format("%zu", place).text, error);
    const char *value = trimmed(item);
    if (strcmp(word, "unit") == 0 && columns->roles->takes_unit) {
        free(columns->unit);
        columns->unit = hr_string_copy(value);
    } else if (strcmp(word, "decimal") == 0 && strcmp(value, "point") == 0) {
        columns->mark = '.';
    } else if (strcmp(word, "decimal") == 0 && strcmp(value, "comma") == 0) {
        columns->mark = ',';
    } else {
        return role_choose(columns, word, value, error);
    }
    return true;
}

bool hr_columns_choose(hr_input_columns *columns, const char *option, hr_error *error)
{
    if (!option)
        return true;
    columns->option = hr_words_printable(option, SIZE_MAX);
    char *copy = hr_string_copy(option), *rest = copy;
    bool ok = true;
    for (size_t place = 1; ok && rest; place++)
        ok = item_apply(columns, strsep(&rest, ","), place, error);
    free(copy);
    return ok;
}

void hr_columns_doubt(hr_input_columns *columns, const char *format, ...)
{
    hr_error doubt;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doubt.message, sizeof doubt.message, format, arguments);
    va_end(arguments);
    hr_string_append(&columns->doubts, "%s; ", doubt.message);
}

void hr_columns_propose_item(hr_input_columns *columns, const char *item)
{
    hr_string_append(&columns->option, "%s%s", columns->option ? "," : "", item);
}

/* A column goes by its number where its name could not be typed, or would find another. */
void hr_columns_propose(hr_input_columns *columns, int role, size_t column)
{
    const char *name = columns->all.items[column].name;
    hr_label shown = hr_label_of(name, SHOWN_COLUMNS);
    bool is_typable = !strchr(name, ',') && hr_column_named(columns, shown.text) == column;
    char *item = hr_string_format("%s=%s", role < 0 ? "ignore" : columns->roles->names[role],
                                  is_typable ? shown.text : hr_word_format("%zu", column + 1).text);
    hr_columns_propose_item(columns, item);
    columns->all.items[column].role = role;
    free(item);
}

void hr_columns_mark_doubt(hr_input_columns *columns, char mark)
{
    hr_columns_doubt(columns,
                     "a number such as 1%c234 can be read with a decimal mark or with "
                     "thousands (decimal=%s)",
                     mark, mark == '.' ? "comma" : "point");
    hr_columns_propose_item(columns, mark == '.' ? "decimal=point" : "decimal=comma");
}

bool hr_columns_are_settled(const hr_input_columns *columns, hr_error *error)
{
    if (!columns->doubts)
        return true;
    char *option = hr_words_quoted(columns->option ? columns->option : "");
    hr_error_set(error, "%.600ssay which is meant, as in --columns %s", columns->doubts, option);
    free(option);
    return false;
}

char *hr_columns_sentence(const hr_input_columns *columns)
{
    char *sentence = hr_string_copy("Columns:"), *unused = NULL;
    size_t told = 0;
    for (int role = 0; role < columns->roles->count; role++)
        for (size_t i = 0; i < columns->all.count; i++) {
            const hr_input_column *column = &columns->all.items[i];
            if (column->role != role || told++ >= MOST_TOLD)
                continue;
            hr_string_append(&sentence, "%s %s from %s", told > 1 ? ";" : "",
                             columns->roles->names[role], hr_column_shown(columns, i).text);
            hr_label unit = hr_label_of(column->unit ? column->unit : "", SHOWN_COLUMNS);
            hr_string_append(&sentence, "%s%s", *unit.text ? ", in " : "", unit.text);
        }
    hr_string_append(&sentence, told > MOST_TOLD ? "; and more." : ".");
    for (size_t i = 0; i < columns->all.count; i++)
        if (columns->all.items[i].role < 0)
            hr_column_list_add(&unused, columns, i);
    if (unused)
        hr_string_append(&sentence, " Not used: %s.", unused);
    free(unused);
    return sentence;
}
