#include "formats/hpl_input.h"

#include "base/file.h"
#include "base/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HEADING_LINES = 3, SHOWN_COLUMNS = 24 };

/* Each line starts with its values. What follows them is a comment. */
typedef struct {
    const char *path;
    const char *at, *line_end, *end;
    int line;
    char word[64];
    hr_error *error;
} reader;

static bool line_start(reader *self, const char *what)
{
    if (self->line++)
        self->at = self->line_end + (self->line_end < self->end);
    if (self->at == self->end)
        return hr_fail(self->error, "%s:%d: the file ends before %s; HPL.dat has 13 lines or more",
                       self->path, self->line, what);
    const char *newline = memchr(self->at, '\n', (size_t)(self->end - self->at));
    self->line_end = newline ? newline : self->end;
    return true;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

/* A comment may touch the last value. A word that is too long ends in a character of no number. */
static void word_take(reader *self)
{
    while (self->at < self->line_end && is_blank(*self->at))
        self->at++;
    size_t length = 0;
    for (; self->at < self->line_end && !is_blank(*self->at); self->at++) {
        if (length && (*self->at == '#' || *self->at == '!'))
            break;
        if (length < sizeof self->word - 2)
            self->word[length++] = (char)(*self->at ? *self->at : '?');
        else
            self->word[length - 1] = '?';
    }
    self->word[length] = '\0';
}

static bool word_refuse(const reader *self, const char *what, const char *remedy)
{
    char *shown = hr_words_printable(self->word, SHOWN_COLUMNS);
    if (*shown)
        hr_error_set(self->error, "%s:%d: \"%s\" stands in place of %s; %s", self->path, self->line,
                     shown, what, remedy);
    else
        hr_error_set(self->error, "%s:%d: the line ends before %s; %s", self->path, self->line,
                     what, remedy);
    free(shown);
    return false;
}

static bool whole_take(reader *self, const char *what, long least, long most, size_t *value)
{
    word_take(self);
    char *end;
    long number = strtol(self->word, &end, 10);
    *value = (size_t)number;
    if (end > self->word && !*end && number >= least && number <= most)
        return true;
    hr_error remedy;
    hr_error_set(&remedy, "write a whole number from %ld to %ld", least, most);
    return word_refuse(self, what, remedy.message);
}

static bool whole_read(reader *self, const char *what, long least, long most, size_t *value)
{
    return line_start(self, what) && whole_take(self, what, least, most, value);
}

static bool values_read(reader *self, const char *name, size_t count, hr_hpl_list *list)
{
    if (!line_start(self, name))
        return false;
    for (list->count = 0; list->count < count; list->count++) {
        hr_error what;
        hr_error_set(&what, "value %zu of the %zu announced for %s", list->count + 1, count, name);
        if (!whole_take(self, what.message, 1, HR_HPL_LARGEST_VALUE, &list->values[list->count]))
            return false;
    }
    return true;
}

static bool list_read(reader *self, const char *counted, const char *name, hr_hpl_list *list)
{
    size_t count;
    return whole_read(self, counted, 1, HR_HPL_MOST_VALUES, &count) &&
           values_read(self, name, count, list);
}

static bool threshold_read(reader *self, double *threshold)
{
    if (!line_start(self, "the threshold"))
        return false;
    word_take(self);
    char *end;
    *threshold = strtod(self->word, &end);
    return (end > self->word && !*end && isfinite(*threshold)) ||
           word_refuse(self, "the threshold", "write 16.0");
}

static bool lines_read(reader *self, hr_hpl_input *input)
{
    for (int i = 0; i < HEADING_LINES; i++)
        if (!line_start(self, "the output device"))
            return false;
    size_t device = 0, mapping = 0;
    bool ok = whole_read(self, "the output device", 0, HR_HPL_LARGEST_VALUE, &device) &&
              list_read(self, "the count of Ns", "N", &input->orders) &&
              list_read(self, "the count of NBs", "NB", &input->blocks) &&
              whole_read(self, "PMAP", 0, 1, &mapping) &&
              list_read(self, "the count of grids", "P", &input->grid_rows) &&
              values_read(self, "Q", input->grid_rows.count, &input->grid_columns) &&
              threshold_read(self, &input->threshold);
    input->to_stdout = device == 6;
    input->column_major = mapping == 1;
    return ok;
}

bool hr_hpl_input_read(const char *path, hr_hpl_input *input, hr_error *error)
{
    hr_mapped_file file;
    if (!hr_file_map(path, &file, error))
        return false;
    const char *text = file.size ? (const char *)file.bytes : "";
    char *shown = hr_words_printable(path, SIZE_MAX);
    bool ok = lines_read(&(reader){shown, text, text, text + file.size, .error = error}, input);
    free(shown);
    hr_file_unmap(&file);
    return ok;
}
