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

static void points_write(hr_output *out, const hr_scaling *scaling)
{
    hr_html_section_open(out, "points", "Points",
                         scaling->study->machine
                             ? "Each point's folder has its recorded run, with a page of its own."
                             : NULL);
    hr_sheet sheet = hr_sheet_html(out, "Every point");
    sheet.shown = 48;
    hr_scale_points_write(sheet, scaling);
    hr_html_section_close(out);
}

/* Takes the name. */
static void functions_write(hr_output *out, const hr_scaling_model *model, char *name,
                            const char *variable)
{
    char *title = hr_string_format("Functions against %s%s%s", variable, *name ? ", " : "", name);
    hr_sheet sheet = hr_sheet_html(out, title);
    HR_EACH (f, model->functions) {
        char *formula = f->fit.declined ? hr_string_copy(f->fit.declined)
                                        : hr_curve_text(&f->fit.curve, variable);
        hr_word last = hr_word_format("at %.10g", model->fit.most_x);
        hr_word final =
            hr_word_format("at %.10g", model->forecasts.items[model->forecasts.count - 1].x);
        hr_sheet_row(&sheet);
        HR_CELL_TEXT(&sheet, f->function->name, NULL, "function", .code = true);
        HR_CELL_TAKE(&sheet, formula, NULL, model->by_counts ? "instructions" : "seconds",
                     .basis = model->by_counts ? HR_COUNTED : HR_SAMPLED);
        HR_CELL(&sheet, f->fit.error, NULL, "error", hr_word_fine_percent);
        HR_CELL(&sheet, f->last_s, NULL, last.text, hr_word_fine_seconds, HR_SAMPLED);
        HR_CELL(&sheet, f->final_s, NULL, final.text, hr_word_fine_seconds, HR_MODELLED);
    }
    hr_sheet_close(&sheet);
    free(title);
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
