#include "bench/files/hpl_input.h"

#include "base/files/text_reader.h"

enum { HEADING_LINES = 3, MOST_BYTES = 1 << 20 };

/* Each line starts with its values. What follows them is a comment. */
static bool line_start(hr_text_reader *self, const char *what)
{
    return hr_text_line_next(self) ||
           hr_text_fail(self, "the file ends before %s; HPL.dat has 13 lines or more", what);
}

/* Past the headings, empty lines and comments are passed over. */
static bool values_start(hr_text_reader *self, const char *what)
{
    while (line_start(self, what))
        if (hr_text_word_next(self))
            return true;
    return false;
}

static bool whole_read(hr_text_reader *self, const char *what, size_t least, size_t most,
                       size_t *value)
{
    return values_start(self, what) && hr_text_whole(self, what, least, most, value);
}

static bool values_read(hr_text_reader *self, const char *name, size_t count, hr_hpl_list *list)
{
    if (!values_start(self, name))
        return false;
    for (list->count = 0; list->count < count; list->count++) {
        hr_error what;
        hr_error_set(&what, "value %zu of the %zu announced for %s", list->count + 1, count, name);
        if (!hr_text_whole(self, what.message, 1, HR_HPL_LARGEST_VALUE, &list->values[list->count]))
            return false;
        hr_text_word_next(self);
    }
    return true;
}

static bool list_read(hr_text_reader *self, const char *counted, const char *name,
                      hr_hpl_list *list)
{
    size_t count;
    return whole_read(self, counted, 1, HR_HPL_MOST_VALUES, &count) &&
           values_read(self, name, count, list);
}

static bool lines_read(hr_text_reader *self, hr_hpl_input *input)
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
              values_start(self, "the threshold") &&
              hr_text_real(self, "the threshold", &input->threshold);
    input->to_stdout = device == 6;
    input->column_major = mapping == 1;
    return ok;
}

bool hr_hpl_input_read(const char *path, hr_hpl_input *input, hr_error *error)
{
    hr_text_reader reader;
    if (!hr_text_open(&reader, path, MOST_BYTES, error))
        return false;
    bool ok = lines_read(&reader, input);
    hr_text_close(&reader);
    return ok;
}
