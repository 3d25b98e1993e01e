#include "output/stream.h"
#include "profile/view/report.h"
#include "profile/view/rows.h"

#include <math.h>
#include <stdlib.h>

static void heading_write(hr_stream *stream)
{
    hr_stream_text(stream, "kind,name,module,role,address,bound,pattern,inlined,file,loop");
    for (const hr_column *column = hr_columns; column < hr_columns + hr_column_count; column++) {
        for (size_t i = 0; i < column->count; i++) {
            hr_stream_text(stream, ",");
            hr_stream_text(stream, column->key);
            hr_stream_text(stream, column->names ? "_" : "");
            hr_stream_text(stream, column->names ? column->names[i] : "");
        }
    }
    hr_stream_text(stream, "\n");
}

static void numbers_write(hr_stream *stream, const hr_row *row)
{
    for (const hr_column *column = hr_columns; column < hr_columns + hr_column_count; column++) {
        const double *values = hr_row_values(row, column);
        for (size_t i = 0; i < column->count; i++) {
            hr_stream_text(stream, ",");
            hr_stream_number(stream, values ? values[i] : NAN, "");
        }
    }
}

static void function_write(hr_stream *stream, const hr_profile *profile,
                           const hr_function *function)
{
    hr_regions regions = hr_regions_find(profile, function);
    hr_row *rows = hr_rows_create(profile, function, regions);
    char *name = hr_function_name(profile, function);
    for (size_t i = 0; i < regions.count; i++) {
        const hr_region *region = rows[i].region;
        hr_word address = hr_row_address(&rows[i]);
        const char *cells[] = {i ? "loop" : "function",
                               name,
                               hr_module_name(profile->recording, function->module),
                               hr_role_names[function->role],
                               region->address ? address.text : NULL,
                               rows[i].bound,
                               rows[i].pattern,
                               region->source.inlined,
                               region->source.file};
        for (size_t cell = 0; cell < HR_LENGTH(cells); cell++) {
            hr_stream_csv_cell(stream, cells[cell]);
            hr_stream_text(stream, ",");
        }
        hr_stream_number(stream, i ? (double)(i - 1) : NAN, "");
        numbers_write(stream, &rows[i]);
        hr_stream_text(stream, "\n");
    }
    free(name);
    free(rows);
    hr_regions_free(&regions);
}

void hr_profile_write_csv(FILE *out, const hr_profile *profile, hr_report_options options)
{
    hr_stream stream = {.out = out};
    heading_write(&stream);
    for (size_t i = 0; i < profile->functions.count && (!options.top || i < options.top); i++)
        function_write(&stream, profile, &profile->functions.items[i]);
    hr_stream_flush(&stream);
}
