#include "bench/files/hpcg_dat.h"

#include "base/files/text_reader.h"

#include <ctype.h>
#include <string.h>

enum { HEADING_LINES = 2, LARGEST_VALUE = 1000000, MOST_BYTES = 1 << 20 };

static bool line_require(hr_text_reader *reader, const char *what)
{
    return hr_text_filled_line_next(reader) ||
           hr_text_fail(reader,
                        "the file ends before %s; hpcg.dat has two lines of text, three sizes on "
                        "the third, and the seconds on the fourth",
                        what);
}

static bool triple_read(hr_text_reader *reader, const char *what, size_t least, size_t values[3])
{
    for (int axis = 0; axis < 3; axis++) {
        hr_error name;
        hr_error_set(&name, "%s along %c", what, 'x' + axis);
        if (!hr_text_whole(reader, name.message, least, LARGEST_VALUE, &values[axis]))
            return false;
        hr_text_word_next(reader);
    }
    return true;
}

static bool lines_read(hr_text_reader *reader, hr_hpcg_dat *input)
{
    for (int i = 0; i < HEADING_LINES && hr_text_line_next(reader); i++)
        continue;
    size_t seconds = 0;
    if (!line_require(reader, "the sizes") || !triple_read(reader, "the size", 1, input->points) ||
        !line_require(reader, "the seconds") ||
        !hr_text_whole(reader, "the seconds", 0, LARGEST_VALUE, &seconds))
        return false;
    input->seconds = (double)seconds;
    if (!hr_text_filled_line_next(reader) || !isdigit((unsigned char)*reader->word))
        return true;
    if (!triple_read(reader, "the ranks", 0, input->ranks))
        return false;
    if (!input->ranks[0] || !input->ranks[1] || !input->ranks[2])
        memset(input->ranks, 0, sizeof input->ranks);
    return true;
}

bool hr_hpcg_dat_read(const char *path, hr_hpcg_dat *input, hr_error *error)
{
    hr_text_reader reader;
    *input = (hr_hpcg_dat){0};
    if (!hr_text_open(&reader, path, MOST_BYTES, error))
        return false;
    bool ok = lines_read(&reader, input);
    hr_text_close(&reader);
    return ok;
}
