/* One row a point, in columns that --from reads again. */
#include "output/output.h"
#include "scale/view/report.h"
#include "scale/view/words.h"

#include <stdlib.h>

static void number_put(hr_output *out, double value)
{
    hr_output_text(out, ",");
    hr_output_precise(out, value, "");
}

static void cell_put(hr_output *out, const char *text)
{
    hr_output_text(out, ",");
    hr_output_csv_cell(out, text);
}

static void title_put(hr_output *out, const char *before, const char *name, const char *after)
{
    char *title = hr_string_format("%s%s%s", before, name, after);
    cell_put(out, title);
    free(title);
}

static void row_put(hr_output *out, const hr_scaled *s)
{
    const hr_study_point *point = s->point;
    hr_output_csv_cell(out, point->group);
    number_put(out, point->size);
    number_put(out, point->cores);
    number_put(out, point->ranks ? (double)point->ranks : NAN);
    number_put(out, point->threads ? (double)point->threads : NAN);
    cell_put(out, hr_scale_status(point));
    for (size_t i = 0; i < HR_SCALE_COLUMNS; i++)
        number_put(out, hr_scale_value(s, &hr_scale_columns[i]));
    number_put(out, (double)point->times_s.count);
    number_put(out, point->failures);
    number_put(out, point->oversubscribed);
    for (hr_part part = 0; part < HR_PARTS; part++)
        number_put(out, s->parts_s[part]);
    HR_EACH (value, point->values)
        cell_put(out, *value);
    hr_output_text(out, "\n");
}

void hr_scale_write_csv(FILE *file, const hr_scaling *scaling, const char *page)
{
    (void)page;
    hr_output stream = {.out = file}, *out = &stream;
    hr_output_text(out, "case,size,cores,ranks,threads,status");
    for (size_t i = 0; i < HR_SCALE_COLUMNS; i++)
        cell_put(out, hr_scale_columns[i].key);
    hr_output_text(out, ",runs,failures,oversubscribed");
    for (hr_part part = 0; part < HR_PARTS; part++)
        title_put(out, "part_", hr_part_words[part].key, "_s");
    HR_EACH (name, scaling->study->parameters)
        title_put(out, "param_", *name, "");
    hr_output_text(out, "\n");
    HR_EACH (s, scaling->points)
        row_put(out, s);
    hr_output_flush(out);
}
