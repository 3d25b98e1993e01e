/* The table of a study's points. Its CSV has columns that --from reads again. */
#include "scale/view/report.h"
#include "scale/view/words.h"

#include <stdlib.h>

enum { WIDEST_CELL = 28, WIDEST_REMARK = 60, MOST_PARAMETERS = 4 };

static hr_word ratio_word(double ratio)
{
    return hr_word_format("%.*f", ratio < 99.995 ? 2 : 0, ratio);
}

static hr_word fraction_word(double fraction)
{
    return hr_word_format("%.1f%%", 100 * fraction);
}

static hr_word signed_seconds_word(double time_s)
{
    return hr_word_format("%s%s", time_s < 0 ? "-" : "", hr_word_fine_seconds(fabs(time_s)).text);
}

#define AT(member) offsetof(hr_scaled, member)
static const struct figure {
    const char *key, *title;
    size_t offset;
    hr_word (*unit)(double);
    bool is_relative; /* to the base of its series */
} figures[] = {
    {"time_s", "time", AT(time_s), signed_seconds_word, .is_relative = false},
    {"time_error_s", "+-95%", AT(error_s), signed_seconds_word, .is_relative = false},
    {"speedup", "speed-up", AT(speedup), ratio_word, .is_relative = true},
    {"efficiency", "efficiency", AT(efficiency), hr_word_percent, .is_relative = true},
    {"overhead_s", "overhead", AT(overhead_s), signed_seconds_word, .is_relative = true},
    {"serial_fraction", "serial", AT(serial_fraction), fraction_word, .is_relative = true},
    {"flops_per_s", "GFLOP/s", AT(flops_per_s), hr_word_giga, .is_relative = false},
    {"peak_fraction", "of peak", AT(peak_fraction), hr_word_percent, .is_relative = false},
};

static double figure_of(const hr_scaled *s, const struct figure *figure)
{
    return *(const double *)((const char *)s + figure->offset);
}

/* The columns that tell people anything about this study. Programs get them all. */
typedef struct {
    bool cases, shapes, teams, figures[HR_LENGTH(figures)];
} telling;

static telling telling_find(const hr_scaling *scaling)
{
    telling found = {0};
    bool has_bases = scaling->series.count < scaling->points.count;
    HR_EACH (s, scaling->points) {
        found.cases |= *s->point->group && !scaling->study->folder;
        found.shapes |= s->point->ranks || s->point->threads;
        found.teams |= s->point->threads > 1;
        for (size_t i = 0; i < HR_LENGTH(figures); i++)
            found.figures[i] |=
                fabs(figure_of(s, &figures[i])) > 0 && (has_bases || !figures[i].is_relative);
    }
    return found;
}

static const char *status_of(const hr_study_point *point)
{
    if (point->times_s.count)
        return "ok";
    if (point->timed_out)
        return "timed_out";
    if (point->failures)
        return "failed";
    return point->disturbed_runs ? "disturbed" : "pending";
}

static char *remark_of(const hr_scaled *s)
{
    const hr_study_point *point = s->point;
    size_t runs = point->times_s.count;
    if (!runs && point->failure)
        return hr_string_format("%s%s", point->timed_out ? "" : "FAILED: ", point->failure);
    if (!runs && point->disturbed_runs)
        return hr_string_format("disturbed: at most %s",
                                hr_word_fine_seconds(point->disturbed_s).text);
    if (!runs)
        return point->job ? hr_string_format("no result yet from job %s", point->job)
                          : hr_string_copy("not run");
    const char *mark = s->is_superlinear ? "superlinear" : "";
    char *remark = hr_string_copy(point->oversubscribed ? "oversubscribed" : mark);
    if (point->failures)
        hr_string_append(&remark, "%s%d of %zu FAILED", *remark ? ", " : "", point->failures,
                         runs + (size_t)point->failures);
    return remark;
}

/* A terminal has room for only so much of a user's text. */
static char *fitted(const hr_sheet *sheet, const char *text, size_t columns)
{
    return sheet->format == HR_AS_TEXT ? hr_words_printable(text, columns) : hr_string_copy(text);
}

static void setting_write(hr_sheet *sheet, const hr_study *study, const hr_study_point *point,
                          const telling *tells)
{
    HR_CELL_TAKE(sheet, fitted(sheet, point->group, WIDEST_CELL), "case",
                 tells->cases ? "case" : NULL, .right = true);
    HR_CELL(sheet, point->size, "size", .precise = true);
    for (size_t i = 0; i < study->parameters.count; i++) {
        char *title = fitted(sheet, study->parameters.items[i], WIDEST_CELL);
        HR_CELL_TAKE(sheet, fitted(sheet, point->values.items[i], WIDEST_CELL), NULL, title,
                     .right = true, .only = i < MOST_PARAMETERS ? 0 : HR_AS_HTML);
        free(title);
    }
    unsigned apart = HR_AS_JSON | HR_AS_CSV | (tells->shapes ? HR_AS_HTML : 0);
    HR_CELL(sheet, point->cores, "cores", "cores");
    HR_CELL(sheet, point->ranks ? (double)point->ranks : NAN, "ranks", "ranks", .only = apart);
    HR_CELL(sheet, point->threads ? (double)point->threads : NAN, "threads", "threads",
            .only = apart);
    if (tells->teams)
        HR_CELL_TEXT(sheet, hr_word_format("%d x %d", point->ranks, point->threads).text, NULL,
                     "ranks x thr", .only = HR_AS_TEXT, .right = true);
}

static void outcome_write(hr_sheet *sheet, const hr_scaled *s, const telling *tells)
{
    const hr_study_point *point = s->point;
    HR_CELL_TEXT(sheet, status_of(point), "status");
    HR_CELL(sheet, point->times_s.count, NULL, "runs", .only = HR_AS_HTML);
    for (size_t i = 0; i < HR_LENGTH(figures); i++)
        HR_CELL(sheet, figure_of(s, &figures[i]), figures[i].key,
                tells->figures[i] ? figures[i].title : NULL, figures[i].unit, .precise = true);
    HR_CELL(sheet, point->times_s.count, "runs", .only = HR_AS_CSV);
    HR_CELL(sheet, point->failures, "failures");
    HR_CELL_FLAG(sheet, point->oversubscribed, "oversubscribed");
    HR_CELL(sheet, point->disturbed_runs, "disturbed_runs", .only = HR_AS_JSON);
    HR_CELL(sheet, point->disturbed_runs ? point->disturbed_s : NAN, "disturbed_time_s",
            .only = HR_AS_JSON, .precise = true);
    char *remark = remark_of(s);
    HR_CELL_TAKE(sheet, fitted(sheet, remark, WIDEST_REMARK), NULL, "remark", .text_title = "");
    free(remark);
}

/* What JSON has as objects. */
static void flattened_write(hr_sheet *sheet, const hr_study *study, const hr_scaled *s)
{
    for (hr_part part = 0; part < HR_PARTS; part++)
        HR_CELL(sheet, s->parts_s[part], hr_word_format("part_%s_s", hr_part_words[part].key).text,
                .precise = true);
    for (size_t i = 0; i < study->parameters.count; i++) {
        char *key = hr_string_format("param_%s", study->parameters.items[i]);
        HR_CELL_TEXT(sheet, s->point->values.items[i], key);
        free(key);
    }
}

void hr_scale_points_write(hr_sheet sheet, const hr_scaling *scaling)
{
    telling tells = telling_find(scaling);
    HR_EACH (s, scaling->points) {
        hr_sheet_row(&sheet);
        setting_write(&sheet, scaling->study, s->point, &tells);
        outcome_write(&sheet, s, &tells);
        if (sheet.format == HR_AS_CSV)
            flattened_write(&sheet, scaling->study, s);
        if (sheet.format == HR_AS_JSON)
            hr_scale_point_details_write(sheet.json, scaling->study, s);
    }
    hr_sheet_close(&sheet);
}

void hr_scale_write_csv(FILE *file, const hr_scaling *scaling, const char *page)
{
    (void)page;
    hr_scale_points_write(hr_sheet_csv(file), scaling);
}
