#include "output/html.h"
#include "scale/view/charts.h"
#include "scale/view/report.h"
#include "scale/view/words.h"

#include <stdlib.h>

enum { MOST_CARDS = 24, MOST_LEADING_CARDS = 3 };

typedef struct {
    hr_output *out;
    int count;
} cards;

static void card_write(void *context, const char *name, hr_strings findings)
{
    cards *all = context;
    if (all->count++ >= MOST_CARDS)
        return;
    hr_markup(all->out, "<div class=\"card advice\">");
    if (*name)
        hr_markup(all->out, "<h3>%s</h3>", name);
    HR_EACH (sentence, findings)
        hr_markup(all->out, "<p style=\"margin:6px 0\">%s</p>", *sentence);
    hr_markup(all->out, "</div>\n");
}

static void tile_write(hr_output *out, const char *name, const hr_scaled *s, const char *series)
{
    char *shape = hr_scale_shape(s->point);
    char *remark =
        hr_string_format("%s at %s efficiency%s%s", hr_word_fine_seconds(s->time_s).text,
                         hr_word_percent(s->efficiency).text, *series ? ", " : "", series);
    hr_html_tile(out, name, HR_MEASURED, shape, remark);
    free(remark);
    free(shape);
}

static void tiles_write(hr_output *out, const hr_scaling *scaling)
{
    const hr_scaling_series *series = &scaling->series.items[scaling->series.count - 1];
    if (series->best.count < 2)
        return;
    char *name = hr_scale_series_name(scaling, series);
    hr_markup(out, "<dl class=\"tiles\">");
    tile_write(out, "Fastest", series->fastest, name);
    tile_write(out, "Most economical", series->economical, name);
    if (!isnan(series->serial_fraction))
        hr_html_tile(out, "Serial fraction", HR_MODELLED,
                     hr_word_fine_percent(series->serial_fraction).text,
                     scaling->study->weak ? "by Gustafson's law" : "by Amdahl's law");
    if (series->loss.at && series->loss.lost_s > 0.05 * series->loss.at->time_s)
        hr_html_tile(out, "Greatest loss", HR_MEASURED, hr_part_words[series->loss.part].name,
                     hr_word_fine_seconds(series->loss.parts_s[series->loss.part]).text);
    hr_markup(out, "</dl>\n");
    free(name);
}

static void row_write(hr_html_table *table, const hr_scaled *s, const bool *shown, bool has_cases,
                      bool has_shapes)
{
    const hr_study_point *point = s->point;
    hr_html_row(table);
    if (has_cases)
        hr_markup(table->out, "<td>%s", point->group);
    HR_EACH (value, point->values)
        hr_markup(table->out, "<td>%s", *value);
    hr_html_number(table, point->cores, hr_word_fine_count);
    if (has_shapes)
        HR_HTML_NUMBERS(table, hr_word_fine_count, point->ranks ? (double)point->ranks : NAN,
                        point->threads ? (double)point->threads : NAN);
    hr_html_number(table, (double)point->times_s.count, hr_word_fine_count);
    for (size_t i = 0; i < HR_SCALE_COLUMNS; i++)
        if (shown[i])
            hr_html_number(table, hr_scale_value(s, &hr_scale_columns[i]),
                           hr_scale_columns[i].word);
    char *marks = hr_scale_marks(s);
    hr_markup(table->out, "<td>%s", marks);
    free(marks);
}

static void points_write(hr_output *out, const hr_scaling *scaling)
{
    static const hr_html_column shape[] = {
        {"cores", 0, false}, {"ranks", 0, false}, {"threads", 0, false}};
    HR_ARRAY(hr_html_column) columns = {0};
    bool shown[HR_SCALE_COLUMNS], has_cases = false, has_shapes = false;
    HR_EACH (point, scaling->study->points) {
        has_cases |= *point->group && !scaling->study->folder;
        has_shapes |= point->ranks || point->threads;
    }
    if (has_cases)
        HR_PUSH(columns, (hr_html_column){"case", 0, true});
    HR_EACH (name, scaling->study->parameters)
        HR_PUSH(columns, (hr_html_column){*name, 0, true});
    HR_APPEND(columns, shape, has_shapes ? HR_LENGTH(shape) : 1);
    HR_PUSH(columns, (hr_html_column){"runs", 0, false});
    for (size_t i = 0; i < HR_SCALE_COLUMNS; i++)
        if ((shown[i] = hr_scale_column_shown(scaling, &hr_scale_columns[i])))
            HR_PUSH(columns, (hr_html_column){hr_scale_columns[i].title, 0, false});
    HR_PUSH(columns, (hr_html_column){"remark", 0, true});
    hr_html_section_open(out, "points", "Points",
                         scaling->study->machine
                             ? "Each point's folder has its recorded run, with a page of its own."
                             : NULL);
    hr_html_table table = hr_html_table_open(out, "Every point", columns.items, columns.count);
    table.shown = 48;
    HR_EACH (s, scaling->points)
        row_write(&table, s, shown, has_cases, has_shapes);
    hr_html_table_close(&table);
    hr_html_section_close(out);
    free(columns.items);
}

/* Takes the name. */
static void functions_write(hr_output *out, const hr_scaling_model *model, char *name,
                            const char *variable)
{
    if (model->functions.count) {
        char *title =
            hr_string_format("Functions against %s%s%s", variable, *name ? ", " : "", name);
        char *last = hr_string_format("at %.10g", model->fit.most_x);
        char *final =
            hr_string_format("at %.10g", model->forecasts.items[model->forecasts.count - 1].x);
        const hr_html_column columns[] = {{"function", 0, true},
                                          {model->by_counts ? "instructions" : "seconds",
                                           model->by_counts ? HR_COUNTED : HR_SAMPLED, true},
                                          {"error", 0, false},
                                          {last, HR_SAMPLED, false},
                                          {final, HR_MODELLED, false}};
        hr_html_table table = hr_html_table_open(out, title, columns, HR_LENGTH(columns));
        HR_EACH (f, model->functions) {
            char *formula = f->fit.declined ? NULL : hr_curve_text(&f->fit.curve, variable);
            hr_html_row(&table);
            hr_html_name(&table, f->function->name);
            hr_markup(out, "<td>%s", formula ? formula : f->fit.declined);
            hr_html_number(&table, f->fit.error, hr_word_fine_percent);
            HR_HTML_NUMBERS(&table, hr_word_fine_seconds, f->last_s, f->final_s);
            free(formula);
        }
        hr_html_table_close(&table);
        free(final);
        free(last);
        free(title);
    }
    free(name);
}

static void causes_write(hr_output *out, const hr_scaling *scaling)
{
    hr_html_section_open(out, "causes", "Causes", NULL);
    hr_scale_parts_draw(out, scaling);
    hr_scale_roofline_draw(out, scaling);
    HR_EACH (series, scaling->series)
        functions_write(out, &series->model, hr_scale_series_name(scaling, series), "p");
    HR_EACH (model, scaling->size_models)
        functions_write(out, model, hr_scale_model_name(scaling, model), scaling->study->size_name);
    hr_html_section_close(out);
}

static void findings_write(hr_output *out, const hr_scaling *scaling)
{
    hr_html_section_open(out, "findings", "Findings", NULL);
    cards all = {out, 0};
    hr_scale_findings_each(scaling, true, card_write, &all);
    if (all.count > MOST_CARDS)
        hr_markup(out, "<p class=\"note\">%s more are left out; --json has them.</p>\n",
                  hr_word_fine_count(all.count - MOST_CARDS).text);
    hr_strings notes = hr_scale_notes(scaling);
    HR_EACH (note, notes)
        hr_markup(out, "<p class=\"note\">%s</p>\n", *note);
    hr_strings_free(&notes);
    hr_html_section_close(out);
}

void hr_scale_write_html(FILE *file, const hr_scaling *scaling)
{
    hr_output stream = {.out = file}, *out = &stream;
    char *setting = hr_scale_setting(scaling);
    hr_html_open(out, scaling->study->title);
    hr_markup(out, "<h1>%s</h1>\n<p class=\"lead\">%s</p>\n", scaling->study->title, setting);
    free(setting);
    tiles_write(out, scaling);
    bool plots_lead = scaling->series.count > MOST_LEADING_CARDS;
    if (!plots_lead)
        findings_write(out, scaling);
    hr_scale_cores_draw(out, scaling);
    hr_scale_sizes_draw(out, scaling);
    if (plots_lead)
        findings_write(out, scaling);
    if (scaling->study->machine)
        causes_write(out, scaling);
    points_write(out, scaling);
    hr_html_close(out);
}
