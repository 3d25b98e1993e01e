#include "output/output.h"
#include "profile/view/report.h"
#include "profile/view/rows.h"

#include <math.h>
#include <stdlib.h>

static void heading_write(hr_output *stream)
{
    hr_output_text(stream, "kind,name,module,role,address,bound,pattern,inlined,file,loop");
    for (const hr_row_column *column = hr_columns; column < hr_columns + hr_column_count;
         column++) {
        for (size_t i = 0; i < column->count; i++) {
            hr_output_text(stream, ",");
            hr_output_text(stream, column->key);
            hr_output_text(stream, column->names ? "_" : "");
            hr_output_text(stream, column->names ? column->names[i] : "");
        }
    }
    hr_output_text(stream, "\n");
}

static void numbers_write(hr_output *stream, const hr_row *row)
{
    for (const hr_row_column *column = hr_columns; column < hr_columns + hr_column_count;
         column++) {
        const double *values = hr_row_values(row, column);
        for (size_t i = 0; i < column->count; i++) {
            hr_output_text(stream, ",");
            hr_output_number(stream, values ? values[i] : NAN, "");
        }
    }
}

static void function_write(hr_output *stream, const hr_profile *profile,
                           const hr_function *function)
{
    hr_scopes scopes = hr_scopes_find(profile, function);
    hr_row *rows = hr_rows_create(profile, function, scopes);
    char *name = hr_function_name(profile, function);
    for (size_t i = 0; i < scopes.count; i++) {
        const hr_scope *scope = rows[i].scope;
        hr_word address = hr_row_address(&rows[i]);
        const char *cells[] = {i ? "loop" : "function",
                               name,
                               hr_module_name(profile->recording, function->module),
                               hr_role_names[function->role],
                               scope->address ? address.text : NULL,
                               rows[i].bound,
                               rows[i].pattern,
                               scope->source.inlined,
                               scope->source.file};
        for (size_t cell = 0; cell < HR_LENGTH(cells); cell++) {
            hr_output_csv_cell(stream, cells[cell]);
            hr_output_text(stream, ",");
        }
        hr_output_number(stream, i ? (double)(i - 1) : NAN, "");
        numbers_write(stream, &rows[i]);
        hr_output_text(stream, "\n");
    }
    free(name);
    free(rows);
    hr_scopes_free(&scopes);
}

void hr_profile_write_csv(FILE *out, const hr_profile *profile, hr_report_options options)
{
    hr_output stream = {.out = out};
    heading_write(&stream);
    for (size_t i = 0; i < profile->functions.count && (!options.top || i < options.top); i++)
        function_write(&stream, profile, &profile->functions.items[i]);
    hr_output_flush(&stream);
}
