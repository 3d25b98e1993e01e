#include "base/columns/columns.h"
#include "profile/view/rows.h"
#include "scale/view/report.h"
#include "scale/view/words.h"

static const char *const verdicts[HR_VERDICTS] = {NULL, "within_noise", "load", "faster", "slower"};

static double known(int count)
{
    return count ? (double)count : NAN;
}

static void shape_write(hr_json *json, const hr_study_point *point)
{
    hr_json_number(json, "cores", point->cores);
    hr_json_number(json, "ranks", known(point->ranks));
    hr_json_number(json, "threads", known(point->threads));
}

static void parts_write(hr_json *json, const char *key, const double *parts_s)
{
    const char *keys[HR_PARTS];
    for (hr_part part = 0; part < HR_PARTS; part++)
        keys[part] = hr_part_words[part].key;
    hr_json_group(json, key, keys, parts_s, HR_PARTS);
}

static void loop_write(hr_json *json, const hr_study_loop *loop)
{
    const hr_figures *f = &loop->figures;
    hr_json_string(json, "name", loop->name);
    hr_json_number(json, "time_s", f->time_s);
    hr_json_number(json, "flops_per_s", f->flops_per_s);
    hr_json_number(json, "flops_per_byte", f->flops_per_byte);
    hr_json_number(json, "flops_per_memory_byte", f->flops / f->traffic.bytes[HR_LEVEL_MEMORY]);
    hr_json_string(json, "bound", hr_bound_names[f->bound]);
}

static void facts_write(hr_json *json, const hr_scaled *s)
{
    const hr_study_facts none = {.flops = NAN, .efficiency = {NAN, NAN, NAN, NAN, NAN}};
    const hr_study_facts *facts = s->point->facts ? s->point->facts : &none;
    hr_json_number(json, "flops", facts->flops);
    hr_json_number(json, "instructions", facts->is_counted ? facts->instructions : NAN);
    hr_json_number(json, "sent_bytes", facts->ranks ? facts->sent_bytes : NAN);
    hr_json_number(json, "load_balance", facts->efficiency.load_balance);
    hr_json_number(json, "communication_efficiency", facts->efficiency.communication);
    parts_write(json, "parts_s", s->parts_s);
    HR_JSON_EACH (json, "loops", loop, facts->loops)
        loop_write(json, loop);
}

void hr_scale_point_details_write(hr_json *json, const hr_study *study, const hr_scaled *s)
{
    const hr_study_point *point = s->point;
    HR_JSON_OBJECT (json, "parameters")
        for (size_t i = 0; i < study->parameters.count; i++)
            hr_json_string(json, study->parameters.items[i], point->values.items[i]);
    hr_json_number(json, "speedup_error", s->speedup_error);
    HR_JSON_ARRAY (json, "times_s")
        HR_EACH (time_s, point->times_s)
            hr_json_precise(json, NULL, *time_s);
    hr_json_string(json, "failure", point->failure);
    hr_json_flag(json, "superlinear", s->is_superlinear);
    hr_json_string(json, "folder", point->folder);
    hr_json_string(json, "job", point->job);
    facts_write(json, s);
}

static void choice_write(hr_json *json, const char *key, const hr_scaled *s)
{
    if (!s) {
        hr_json_null(json, key);
        return;
    }
    HR_JSON_OBJECT (json, key) {
        shape_write(json, s->point);
        hr_json_number(json, "time_s", s->time_s);
        hr_json_number(json, "efficiency", s->efficiency);
    }
}

static void fit_write(hr_json *json, const hr_fit *fit, const char *variable)
{
    hr_json_take(json, "formula", fit->declined ? NULL : hr_curve_text(&fit->curve, variable));
    hr_json_string(json, "declined", fit->declined);
    hr_json_number(json, "error", fit->error);
    HR_JSON_ARRAY (json, "terms")
        for (int k = 0; k < fit->curve.count; k++)
            HR_JSON_OBJECT (json, NULL) {
                hr_json_precise(json, "coefficient", fit->curve.coefficients[k]);
                hr_json_number(json, "power", fit->curve.terms[k].power);
                hr_json_number(json, "logs", fit->curve.terms[k].logs);
            }
}

static void forecast_write(hr_json *json, const char *key, const hr_forecast *forecast)
{
    hr_json_precise(json, key, forecast->x);
    hr_json_number(json, "time_s", forecast->time_s.value);
    hr_json_number(json, "low_s", forecast->time_s.low);
    hr_json_number(json, "high_s", forecast->time_s.high);
    hr_json_number(json, "measured_s", forecast->measured_s);
    hr_json_string(json, "declined", forecast->declined);
    hr_json_number(json, "footprint_bytes", forecast->footprint_bytes);
    hr_json_string(json, "leaves",
                   forecast->to < HR_LEVELS && forecast->to > forecast->from
                       ? hr_level_names[forecast->to - 1]
                       : NULL);
}

static void function_write(hr_json *json, const hr_function_model *f, const char *variable)
{
    hr_json_string(json, "name", f->function->name);
    hr_json_string(json, "module", f->function->module);
    hr_json_string(json, "unit", isnan(f->instruction_s) ? "seconds" : "instructions");
    fit_write(json, &f->fit, variable);
    hr_json_number(json, "time_s", f->last_s);
    hr_json_number(json, "predicted_s", f->final_s);
}

static void model_write(hr_json *json, const hr_scaling_model *model, const char *key,
                        const char *variable)
{
    fit_write(json, &model->fit, variable);
    hr_json_string(json, "basis", model->by_counts ? "counts" : "times");
    HR_JSON_EACH (json, "predictions", each, model->forecasts)
        forecast_write(json, key, each);
    HR_JSON_EACH (json, "functions", f, model->functions)
        function_write(json, f, variable);
}

static void hybrid_write(hr_json *json, const hr_hybrid_match *match)
{
    shape_write(json, match->hybrid->point);
    hr_json_number(json, "time_ratio", match->hybrid->time_s / match->pure->time_s);
    hr_json_string(json, "verdict", verdicts[match->verdict]);
    hr_json_string(json, "factor",
                   match->factor < HR_PARTS ? hr_part_words[match->factor].key : NULL);
    hr_json_flag(json, "decides", match->decides);
    parts_write(json, "difference_s", match->parts_s);
    hr_json_number(json, "slowed_s", match->slowed_s);
    hr_json_number(json, "communication_ratio", match->communication_ratio);
    hr_json_number(json, "thread_efficiency", match->thread_efficiency);
}

static void case_write(hr_json *json, const hr_case_match *match)
{
    shape_write(json, match->other->point);
    hr_json_string(json, "case", match->other->point->group);
    hr_json_string(json, "fastest", match->fastest->point->group);
    hr_json_number(json, "time_ratio", match->other->time_s / match->fastest->time_s);
    hr_json_string(json, "verdict", verdicts[match->verdict]);
    hr_json_string(json, "factor", match->part < HR_PARTS ? hr_part_words[match->part].key : NULL);
}

static void loss_write(hr_json *json, const hr_scaling_loss *loss)
{
    if (!loss->at) {
        hr_json_null(json, "loss");
        return;
    }
    HR_JSON_OBJECT (json, "loss") {
        shape_write(json, loss->at->point);
        hr_json_number(json, "time_s", loss->lost_s);
        parts_write(json, "parts_s", loss->parts_s);
        hr_json_string(json, "cause", hr_part_words[loss->part].key);
        hr_json_string(json, "where", loss->at->point->facts->places[loss->part]);
        hr_json_string(json, "function", loss->function ? loss->function->name : NULL);
    }
}

static void sentences_write(hr_json *json, const char *key, hr_strings sentences)
{
    hr_json_strings(json, key, sentences.items, sentences.count);
    hr_strings_free(&sentences);
}

static void series_write(hr_json *json, const hr_scaling *scaling, const hr_scaling_series *series)
{
    hr_json_string(json, "case", series->points->point->group);
    hr_json_number(json, "size", series->points->point->size);
    choice_write(json, "base", series->best.count ? series->best.items[0] : NULL);
    choice_write(json, "fastest", series->fastest);
    choice_write(json, "economical", series->economical);
    choice_write(json, "cheapest", series->cheapest);
    hr_json_number(json, "serial_fraction", series->serial_fraction);
    hr_json_number(json, "amdahl_limit", series->amdahl_limit);
    hr_json_number(json, "gustafson_speedup", series->gustafson_speedup);
    loss_write(json, &series->loss);
    HR_JSON_EACH (json, "hybrids", match, series->hybrids)
        hybrid_write(json, match);
    HR_JSON_OBJECT (json, "model") {
        hr_json_number(json, "best_cores", series->best_cores);
        model_write(json, &series->model, "cores", "p");
    }
    sentences_write(json, "findings", hr_scale_series_findings(scaling, series));
}

static void size_model_write(hr_json *json, const hr_scaling *scaling,
                             const hr_scaling_model *model)
{
    shape_write(json, model->points.items[0]->point);
    hr_json_string(json, "case", model->points.items[0]->point->group);
    model_write(json, model, "size", scaling->study->size_name);
    sentences_write(json, "findings", hr_scale_size_findings(scaling, model));
}

static void joint_write(hr_json *json, const hr_joint_forecast *joint)
{
    forecast_write(json, "cores", &joint->at_cores);
    hr_json_number(json, "size", joint->size);
    hr_json_string(json, "case", joint->group);
}

static void column_write(hr_json *json, const hr_input_columns *columns,
                         const hr_input_column *column)
{
    hr_json_number(json, "number", (double)(column - columns->all.items) + 1);
    hr_json_string(json, "name", *column->name ? column->name : NULL);
    hr_json_string(json, "role", column->role < 0 ? NULL : columns->roles->names[column->role]);
    hr_json_string(json, "unit", column->unit);
}

void hr_scale_write_json(FILE *file, const hr_scaling *scaling, const char *page)
{
    const hr_study *study = scaling->study;
    const hr_scaling_series *last = &scaling->series.items[scaling->series.count - 1];
    hr_json *json = hr_json_start(file);
    hr_json_number(json, "format", 1);
    hr_json_string(json, "title", study->title);
    hr_json_string(json, "kind", study->weak ? "weak" : "strong");
    hr_json_string(json, "folder", study->folder);
    hr_json_string(json, "page", page);
    hr_json_string(json, "size_name", study->size_name);
    if (study->columns) {
        HR_JSON_EACH (json, "columns", column, study->columns->all)
            column_write(json, study->columns, column);
    }
    choice_write(json, "fastest", last->fastest);
    choice_write(json, "economical", last->economical);
    hr_scale_points_write(hr_sheet_json(json, "points"), scaling);
    HR_JSON_EACH (json, "series", each, scaling->series)
        series_write(json, scaling, each);
    HR_JSON_EACH (json, "size_models", model, scaling->size_models)
        size_model_write(json, scaling, model);
    HR_JSON_EACH (json, "predictions", joint, scaling->joint)
        joint_write(json, joint);
    HR_JSON_EACH (json, "cases", match, scaling->cases)
        case_write(json, match);
    sentences_write(json, "notes", hr_scale_notes(scaling));
    hr_json_finish(json);
}
