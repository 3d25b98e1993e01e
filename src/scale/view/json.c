#include "output/json_members.h"
#include "profile/view/rows.h"
#include "scale/view/report.h"
#include "scale/view/words.h"

#include <stdlib.h>

static const char *const verdicts[HR_VERDICTS] = {NULL, "within_noise", "faster", "slower"};

static double known(int count)
{
    return count ? (double)count : NAN;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a declarator
/* A member that is an array of objects; the body writes one from object_open() on. */
#define EACH_ITEM(out, key, item, array, body)                                                     \
    do {                                                                                           \
        key_write(out, key);                                                                       \
        hr_output_text(out, "[");                                                                  \
        HR_EACH (item, array) {                                                                    \
            hr_output_text(out, item > (array).items ? "," : "");                                  \
            body;                                                                                  \
            hr_output_text(out, "}");                                                              \
        }                                                                                          \
        hr_output_text(out, "]");                                                                  \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

static void shape_write(hr_output *out, const hr_study_point *point)
{
    object_open(out, "cores");
    hr_output_number(out, point->cores, "");
    number_write(out, "ranks", known(point->ranks));
    number_write(out, "threads", known(point->threads));
}

static void parts_write(hr_output *out, const char *key, const double *parts_s)
{
    const char *keys[HR_PARTS];
    for (hr_part part = 0; part < HR_PARTS; part++)
        keys[part] = hr_part_words[part].key;
    group_write(out, key, keys, parts_s, HR_PARTS);
}

static void loop_write(hr_output *out, const hr_study_loop *loop)
{
    const hr_figures *f = &loop->figures;
    object_open(out, "name");
    hr_output_json_string(out, loop->name);
    number_write(out, "time_s", f->time_s);
    number_write(out, "flops_per_s", f->flops_per_s);
    number_write(out, "flops_per_byte", f->flops_per_byte);
    number_write(out, "flops_per_memory_byte", f->flops / f->traffic.bytes[HR_LEVEL_MEMORY]);
    string_write(out, "bound", hr_bound_names[f->bound]);
}

static void facts_write(hr_output *out, const hr_scaled *s)
{
    const hr_study_facts none = {.flops = NAN, .efficiency = {NAN, NAN, NAN, NAN, NAN}};
    const hr_study_facts *facts = s->point->facts ? s->point->facts : &none;
    number_write(out, "flops", facts->flops);
    number_write(out, "instructions", facts->is_counted ? facts->instructions : NAN);
    number_write(out, "sent_bytes", facts->ranks ? facts->sent_bytes : NAN);
    number_write(out, "load_balance", facts->efficiency.load_balance);
    number_write(out, "communication_efficiency", facts->efficiency.communication);
    parts_write(out, "parts_s", s->parts_s);
    EACH_ITEM(out, "loops", loop, facts->loops, loop_write(out, loop));
}

static void point_write(hr_output *out, const hr_study *study, const hr_scaled *s)
{
    const hr_study_point *point = s->point;
    shape_write(out, point);
    string_write(out, "case", point->group);
    key_write(out, "size");
    hr_output_precise(out, point->size, "null");
    key_write(out, "parameters");
    hr_output_text(out, "{");
    for (size_t i = 0; i < study->parameters.count; i++) {
        hr_output_text(out, i ? "," : "");
        hr_output_json_string(out, study->parameters.items[i]);
        hr_output_text(out, ":");
        hr_output_json_string(out, point->values.items[i]);
    }
    hr_output_text(out, "}");
    string_write(out, "status", hr_scale_status(point));
    for (size_t i = 0; i < HR_SCALE_COLUMNS; i++) {
        key_write(out, hr_scale_columns[i].key);
        hr_output_precise(out, hr_scale_value(s, &hr_scale_columns[i]), "null");
    }
    number_write(out, "speedup_error", s->speedup_error);
    key_write(out, "times_s");
    hr_output_text(out, "[");
    HR_EACH (time_s, point->times_s) {
        hr_output_text(out, time_s > point->times_s.items ? "," : "");
        hr_output_precise(out, *time_s, "null");
    }
    hr_output_text(out, "]");
    number_write(out, "failures", point->failures);
    string_write(out, "failure", point->failure);
    flag_write(out, "oversubscribed", point->oversubscribed);
    flag_write(out, "superlinear", s->is_superlinear);
    string_write(out, "folder", point->folder);
    string_write(out, "job", point->job);
    facts_write(out, s);
}

static void choice_write(hr_output *out, const char *key, const hr_scaled *s)
{
    key_write(out, key);
    if (s) {
        shape_write(out, s->point);
        number_write(out, "time_s", s->time_s);
        number_write(out, "efficiency", s->efficiency);
    }
    hr_output_text(out, s ? "}" : "null");
}

static void fit_write(hr_output *out, const hr_fit *fit, const char *variable)
{
    char *formula = fit->declined ? NULL : hr_curve_text(&fit->curve, variable);
    string_write(out, "formula", formula);
    free(formula);
    string_write(out, "declined", fit->declined);
    number_write(out, "error", fit->error);
    key_write(out, "terms");
    hr_output_text(out, "[");
    for (int k = 0; k < fit->curve.count; k++) {
        hr_output_text(out, k ? "," : "");
        object_open(out, "coefficient");
        hr_output_precise(out, fit->curve.coefficients[k], "null");
        number_write(out, "power", fit->curve.terms[k].power);
        number_write(out, "logs", fit->curve.terms[k].logs);
        hr_output_text(out, "}");
    }
    hr_output_text(out, "]");
}

static void forecast_write(hr_output *out, const char *key, const hr_forecast *forecast)
{
    object_open(out, key);
    hr_output_precise(out, forecast->x, "null");
    number_write(out, "time_s", forecast->time_s.value);
    number_write(out, "low_s", forecast->time_s.low);
    number_write(out, "high_s", forecast->time_s.high);
    number_write(out, "measured_s", forecast->measured_s);
    string_write(out, "declined", forecast->declined);
    number_write(out, "footprint_bytes", forecast->footprint_bytes);
    string_write(out, "leaves",
                 forecast->to < HR_LEVELS && forecast->to > forecast->from
                     ? hr_level_names[forecast->to - 1]
                     : NULL);
}

static void function_write(hr_output *out, const hr_function_model *f, const char *variable)
{
    object_open(out, "name");
    hr_output_json_string(out, f->function->name);
    string_write(out, "module", f->function->module);
    string_write(out, "unit", isnan(f->instruction_s) ? "seconds" : "instructions");
    fit_write(out, &f->fit, variable);
    number_write(out, "time_s", f->last_s);
    number_write(out, "predicted_s", f->final_s);
}

/* The members after an object's first. */
static void model_write(hr_output *out, const hr_scaling_model *model, const char *key,
                        const char *variable)
{
    fit_write(out, &model->fit, variable);
    string_write(out, "basis", model->by_counts ? "counts" : "times");
    EACH_ITEM(out, "predictions", each, model->forecasts, forecast_write(out, key, each));
    EACH_ITEM(out, "functions", f, model->functions, function_write(out, f, variable));
}

static void hybrid_write(hr_output *out, const hr_hybrid_match *match)
{

    shape_write(out, match->hybrid->point);
    number_write(out, "time_ratio", match->hybrid->time_s / match->pure->time_s);
    string_write(out, "verdict", verdicts[match->verdict]);
    string_write(out, "factor", match->factor < HR_PARTS ? hr_part_words[match->factor].key : NULL);
    flag_write(out, "decides", match->decides);
    parts_write(out, "difference_s", match->parts_s);
    number_write(out, "slowed_s", match->slowed_s);
    number_write(out, "communication_ratio", match->communication_ratio);
    number_write(out, "thread_efficiency", match->thread_efficiency);
}

static void case_write(hr_output *out, const hr_case_match *match)
{
    shape_write(out, match->other->point);
    string_write(out, "case", match->other->point->group);
    string_write(out, "fastest", match->fastest->point->group);
    number_write(out, "time_ratio", match->other->time_s / match->fastest->time_s);
    string_write(out, "verdict", verdicts[match->verdict]);
    string_write(out, "factor", match->part < HR_PARTS ? hr_part_words[match->part].key : NULL);
}

static void loss_write(hr_output *out, const hr_scaling_loss *loss)
{
    key_write(out, "loss");
    if (loss->at) {
        shape_write(out, loss->at->point);
        number_write(out, "time_s", loss->lost_s);
        parts_write(out, "parts_s", loss->parts_s);
        string_write(out, "cause", hr_part_words[loss->part].key);
        string_write(out, "where", loss->at->point->facts->places[loss->part]);
        string_write(out, "function", loss->function ? loss->function->name : NULL);
    }
    hr_output_text(out, loss->at ? "}" : "null");
}

static void sentences_write(hr_output *out, const char *key, hr_strings sentences)
{
    strings_write(out, key, sentences.items, sentences.count);
    hr_strings_free(&sentences);
}

static void series_write(hr_output *out, const hr_scaling *scaling, const hr_scaling_series *series)
{
    object_open(out, "case");
    hr_output_json_string(out, series->points->point->group);
    number_write(out, "size", series->points->point->size);
    choice_write(out, "base", series->best.count ? series->best.items[0] : NULL);
    choice_write(out, "fastest", series->fastest);
    choice_write(out, "economical", series->economical);
    choice_write(out, "cheapest", series->cheapest);
    number_write(out, "serial_fraction", series->serial_fraction);
    number_write(out, "amdahl_limit", series->amdahl_limit);
    number_write(out, "gustafson_speedup", series->gustafson_speedup);
    loss_write(out, &series->loss);
    EACH_ITEM(out, "hybrids", match, series->hybrids, hybrid_write(out, match));
    key_write(out, "model");
    object_open(out, "best_cores");
    hr_output_number(out, series->best_cores, "null");
    model_write(out, &series->model, "cores", "p");
    hr_output_text(out, "}");
    sentences_write(out, "findings", hr_scale_series_findings(scaling, series));
}

static void size_model_write(hr_output *out, const hr_scaling *scaling,
                             const hr_scaling_model *model)
{
    shape_write(out, model->points.items[0]->point);
    string_write(out, "case", model->points.items[0]->point->group);
    model_write(out, model, "size", scaling->study->size_name);
    sentences_write(out, "findings", hr_scale_size_findings(scaling, model));
}

static void joint_write(hr_output *out, const hr_joint_forecast *joint)
{
    forecast_write(out, "cores", &joint->at_cores);
    number_write(out, "size", joint->size);
    string_write(out, "case", joint->group);
}

void hr_scale_write_json(FILE *file, const hr_scaling *scaling, const char *page)
{
    hr_output stream = {.out = file}, *out = &stream;
    const hr_study *study = scaling->study;
    const hr_scaling_series *last = &scaling->series.items[scaling->series.count - 1];
    hr_output_text(out, "{\"format\":1");
    string_write(out, "title", study->title);
    string_write(out, "kind", study->weak ? "weak" : "strong");
    string_write(out, "folder", study->folder);
    string_write(out, "page", page);
    string_write(out, "size_name", study->size_name);
    choice_write(out, "fastest", last->fastest);
    choice_write(out, "economical", last->economical);
    EACH_ITEM(out, "points", s, scaling->points, point_write(out, study, s));
    EACH_ITEM(out, "series", each, scaling->series, series_write(out, scaling, each));
    EACH_ITEM(out, "size_models", model, scaling->size_models,
              size_model_write(out, scaling, model));
    EACH_ITEM(out, "predictions", joint, scaling->joint, joint_write(out, joint));
    EACH_ITEM(out, "cases", match, scaling->cases, case_write(out, match));
    sentences_write(out, "notes", hr_scale_notes(scaling));
    hr_output_text(out, "}\n");
    hr_output_flush(out);
}
