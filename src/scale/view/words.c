#include "scale/view/words.h"

#include "base/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct hr_part_words hr_part_words[HR_PARTS] = {
    [HR_PART_COMPUTE] = {"compute", "computing"},     [HR_PART_SERIAL] = {"serial", "serial parts"},
    [HR_PART_BALANCE] = {"balance", "load balance"},  [HR_PART_MESSAGES] = {"messages", "messages"},
    [HR_PART_OPENMP] = {"openmp", "OpenMP overhead"}, [HR_PART_IO] = {"io", "file I/O"},
    [HR_PART_STARTUP] = {"startup", "start-up"},
};

static hr_word ratio_word(double ratio)
{
    hr_word word = {"-"};
    if (!isnan(ratio))
        snprintf(word.text, sizeof word.text, "%.*f", ratio < 99.995 ? 2 : 0, ratio);
    return word;
}

static hr_word fraction_word(double fraction)
{
    hr_word word = {"-"};
    if (!isnan(fraction))
        snprintf(word.text, sizeof word.text, "%.1f%%", 100 * fraction);
    return word;
}

static hr_word signed_seconds_word(double time_s)
{
    hr_word word = hr_word_fine_seconds(fabs(time_s)), size = word;
    if (time_s < 0)
        snprintf(word.text, sizeof word.text, "-%.30s", size.text);
    return isnan(time_s) ? (hr_word){"-"} : word;
}

static hr_word giga_word(double rate)
{
    return hr_word_number(rate / 1e9);
}

#define AT(member) offsetof(hr_scaled, member)
const hr_scale_column hr_scale_columns[HR_SCALE_COLUMNS] = {
    {"time_s", "time", AT(time_s), signed_seconds_word, false},
    {"time_error_s", "+-95%", AT(error_s), signed_seconds_word, false},
    {"speedup", "speed-up", AT(speedup), ratio_word, true},
    {"efficiency", "efficiency", AT(efficiency), hr_word_percent, true},
    {"overhead_s", "overhead", AT(overhead_s), signed_seconds_word, true},
    {"serial_fraction", "serial", AT(serial_fraction), fraction_word, true},
    {"flops_per_s", "GFLOP/s", AT(flops_per_s), giga_word, false},
    {"peak_fraction", "of peak", AT(peak_fraction), hr_word_percent, false},
};

bool hr_scale_column_shown(const hr_scaling *scaling, const hr_scale_column *column)
{
    if (column->is_relative && scaling->series.count == scaling->points.count)
        return false;
    HR_EACH (s, scaling->points)
        if (fabs(hr_scale_value(s, column)) > 0)
            return true;
    return false;
}

const char *hr_scale_status(const hr_study_point *point)
{
    return point->times_s.count ? "ok"
           : point->timed_out   ? "timed_out"
           : point->failures    ? "failed"
                                : "pending";
}

char *hr_scale_setting(const hr_scaling *scaling)
{
    const hr_study *study = scaling->study;
    size_t least = SIZE_MAX, most = 0;
    HR_EACH (point, study->points) {
        size_t runs = point->times_s.count;
        least = runs && runs < least ? runs : least;
        most = runs > most ? runs : most;
    }
    bool only_sizes = study->size_name && scaling->series.count == study->points.count;
    bool only_cases = scaling->cases.count + 1 == study->points.count && scaling->cases.count;
    const char *kind = only_cases    ? "cases compared"
                       : study->weak ? "weak scaling"
                       : only_sizes  ? "scaling with size"
                                     : "strong scaling";
    const char *bare = study->folder ? "unprofiled " : "";
    const char *clock = study->timer ? ", by the program's own timer" : "";
    if (most < 2)
        return hr_string_format(most ? "%s; one %srun a point%s" : "%s", kind, bare, clock);
    return least == most ? hr_string_format("%s; medians of %zu %sruns%s", kind, most, bare, clock)
                         : hr_string_format("%s; medians of %zu to %zu %sruns%s", kind, least, most,
                                            bare, clock);
}

char *hr_scale_shape(const hr_study_point *point)
{
    if (point->ranks > 1 && point->threads > 1)
        return hr_string_format("%d cores (%d x %d)", point->cores, point->ranks, point->threads);
    if (point->threads > 1)
        return hr_string_format("%d threads", point->cores);
    return hr_string_format("%d core%s", point->cores, point->cores > 1 ? "s" : "");
}

char *hr_scale_marks(const hr_scaled *s)
{
    const hr_study_point *point = s->point;
    size_t runs = point->times_s.count;
    if (!runs && point->failure)
        return hr_string_format("%s%s", point->timed_out ? "" : "FAILED: ", point->failure);
    if (!runs)
        return point->job ? hr_string_format("no result yet from job %s", point->job)
                          : hr_string_copy("not run");
    const char *mark = point->oversubscribed ? "oversubscribed"
                       : s->is_superlinear   ? "superlinear"
                                             : "";
    return point->failures ? hr_string_format("%s%s%d of %zu FAILED", mark, *mark ? ", " : "",
                                              point->failures, runs + (size_t)point->failures)
                           : hr_string_copy(mark);
}

char *hr_scale_series_name(const hr_scaling *scaling, const hr_scaling_series *series)
{
    const hr_study_point *point = series->points->point;
    const char *size = scaling->study->size_name;
    return size ? hr_string_format("%s%s%s=%.10g", point->group, *point->group ? " " : "", size,
                                   point->size)
                : hr_string_copy(point->group);
}

char *hr_scale_model_name(const hr_scaling *scaling, const hr_scaling_model *model)
{
    const hr_study_point *point = model->points.items[0]->point;
    char *shape = hr_scale_shape(point);
    char *name = scaling->size_models.count > 1
                     ? hr_string_format("%s%son %s", point->group, *point->group ? " " : "", shape)
                     : hr_string_copy("");
    free(shape);
    return name;
}
