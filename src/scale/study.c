#include "scale/study.h"

#include <stdlib.h>
#include <string.h>

static void facts_free(hr_study_facts *facts)
{
    if (!facts)
        return;
    for (hr_part part = 0; part < HR_PARTS; part++)
        free(facts->places[part]);
    HR_EACH (function, facts->functions) {
        free(function->name);
        free(function->module);
    }
    HR_EACH (loop, facts->loops)
        free(loop->name);
    free(facts->functions.items);
    free(facts->loops.items);
    free(facts);
}

static void point_free(hr_study_point *point)
{
    hr_strings_free(&point->values);
    free(point->group);
    free(point->times_s.items);
    free(point->failure);
    free(point->job);
    free(point->folder);
    free(point->record_failure);
    facts_free(point->facts);
}

void hr_study_free(hr_study *study)
{
    HR_EACH (point, study->points)
        point_free(point);

    if (study->machine)
        hr_machine_free(study->machine);
    free(study->machine);
    free(study->points.items);
    hr_strings_free(&study->parameters);
    free(study->size_name);
    free(study->case_name);
    free(study->timer);
    free(study->folder);
    free(study->title);
    *study = (hr_study){0};
}

/* These powers of the size are below any real law, and leave room for a long start-up. Beside
 * counts, times only have to show a program that waits. */
static bool has_grown(const hr_study_point *small, const hr_study_point *large)
{
    double sizes = large->size / small->size, quickest_s[2] = {INFINITY, INFINITY};
    HR_EACH (time_s, small->times_s)
        quickest_s[0] = fmin(quickest_s[0], *time_s);
    HR_EACH (time_s, large->times_s)
        quickest_s[1] = fmin(quickest_s[1], *time_s);
    double times = quickest_s[1] / quickest_s[0];
    if (!small->facts || !large->facts || !small->facts->is_counted || !large->facts->is_counted)
        return times > pow(sizes, 0.1);
    return large->facts->instructions > pow(sizes, 0.25) * small->facts->instructions ||
           times > sqrt(sizes);
}

bool hr_study_size_is_idle(const hr_study *study)
{
    double least = INFINITY, most = 0;
    HR_EACH (point, study->points)
        if (point->times_s.count) {
            least = fmin(least, point->size);
            most = fmax(most, point->size);
        }
    bool is_seen = false;
    HR_EACH (small, study->points) {
        if (!(small->size == least && least < most && small->times_s.count))
            continue;
        HR_EACH (large, study->points) {
            if (large->size != most || !large->times_s.count || large->ranks != small->ranks ||
                large->threads != small->threads || strcmp(large->group, small->group) != 0)
                continue;
            if (has_grown(small, large))
                return false;
            is_seen = true;
        }
    }
    return is_seen;
}

const hr_study_function *hr_study_function_find(const hr_study_facts *facts,
                                                const hr_study_function *like)
{
    const hr_study_function *same_name = NULL;
    HR_EACH (function, facts->functions) {
        if (strcmp(function->name, like->name) != 0)
            continue;
        if (strcmp(function->module, like->module) == 0)
            return function;
        same_name = function;
    }
    return same_name;
}
