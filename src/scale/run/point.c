#include "base/directory.h"
#include "base/file.h"
#include "base/keyed.h"
#include "base/numbers/noise.h"
#include "scale/files/study_file.h"
#include "scale/run/folder.h"

#include <stdio.h>
#include <stdlib.h>

/* In one session. On a machine that is never quiet, further runs would only waste time. */
enum { SPARE_ROUNDS = 2 };

/* A recorded run is slower, and may have to measure the machine first. */
double hr_study_recorded_limit_s(const hr_trial_plan *plan)
{
    return plan->limit_s > 0 ? 4 * plan->limit_s + 60 : 0;
}

static int runs_made(const hr_study_point *point)
{
    return (int)point->times_s.count + point->failures;
}

static bool is_given_up(const hr_study_point *point)
{
    return point->timed_out || (point->failures && !point->times_s.count);
}

static bool lacks_recording(const hr_study_design *design, const hr_study_point *point)
{
    return design->record && !point->recorded && !is_given_up(point);
}

int hr_study_runs_lacking(const hr_study_design *design, const hr_study_point *point)
{
    int bare = is_given_up(point) ? 0 : design->repeats - runs_made(point);
    return (bare > 0 ? bare : 0) + (lacks_recording(design, point) ? 1 : 0);
}

static bool runs_store(const hr_study_point *point, hr_error *error)
{
    return hr_study_runs_write(hr_path_in(point->folder, HR_STUDY_RUNS).text, point, error);
}

bool hr_study_failures_forget(hr_study_point *point, hr_error *error)
{
    if (!point->failures && !point->record_failure)
        return true;
    point->recorded &= !point->record_failure;
    free(point->failure);
    free(point->record_failure);
    point->failure = point->record_failure = NULL;
    point->failures = 0;
    point->timed_out = false;
    return runs_store(point, error);
}

/* The next run would write over what tells why this one failed. */
static void failure_keep(hr_study_point *point, bool recorded, hr_trial_result result)
{
    char **text = recorded ? &point->record_failure : &point->failure;
    free(*text);
    *text = hr_trial_failure(result);
    if (!recorded)
        point->failures++;
    point->timed_out |= !recorded && result.status == HR_TRIAL_TIMED_OUT;
    rename(hr_path_in(point->folder, HR_TRIAL_OUTPUT).text,
           hr_path_in(point->folder, HR_STUDY_FAILED_OUTPUT).text);
}

/* A disturbed recording would show other work as the program's imbalance and waits. */
static void success_keep(hr_study_point *point, bool recorded, hr_trial_result result)
{
    if (recorded) {
        point->record_disturbed = result.load.is_disturbed;
        point->recorded = !point->record_disturbed;
        return;
    }
    point->memory_bytes = result.memory_bytes;
    if (!result.load.is_disturbed)
        HR_PUSH(point->times_s, result.time_s);
    else if (point->disturbed_runs++ == 0 || result.time_s < point->disturbed_s)
        point->disturbed_s = result.time_s;
}

typedef struct {
    const hr_study_design *design;
    hr_study *study;
    hr_study_session *session;
    int runs_left;
} runner;

static bool point_run(runner *r, size_t index, bool recorded, hr_error *error)
{
    const hr_trial_plan *plan = r->design->plan;
    hr_study_point *point = &r->study->points.items[index];
    hr_path recording = hr_path_in(point->folder, HR_STUDY_RECORDING);
    hr_trial_request request = {.folder = point->folder};
    if (recorded) {
        hr_tree_remove(recording.text); /* of a run that was stopped */
        request.recording = recording.text;
        request.limit_s = hr_study_recorded_limit_s(plan);
    }
    r->session->tell(r->study, point, recorded, NULL, r->runs_left);
    hr_trial_result result;
    bool ok = hr_trial_run(plan, &r->design->configurations.items[index], request, &result, error);
    r->session->signal = result.status == HR_TRIAL_INTERRUPTED ? result.signal : 0;
    if (!ok || r->session->signal)
        return ok;
    r->runs_left -= hr_study_runs_lacking(r->design, point);
    point->recorded |= recorded;
    point->oversubscribed |= point->cores > plan->available_cores;
    if (result.status != HR_TRIAL_OK)
        failure_keep(point, recorded, result);
    else
        success_keep(point, recorded, result);
    r->runs_left += hr_study_runs_lacking(r->design, point);
    ok = runs_store(point, error);
    r->session->tell(r->study, point, recorded, &result, r->runs_left);
    return ok;
}

/* The first round is in the order given. The others are shuffled, so that a machine whose speed
 * drifts favours no point. */
static bool round_run(runner *r, int round, hr_error *error)
{
    hr_keyed_array order = {0};
    for (size_t i = r->session->first; i < r->session->end; i++)
        HR_PUSH(order, (hr_keyed){round ? (uint64_t)(hr_noise((uint64_t)round, i) * 1e9) : 0, i});
    hr_keyed_sort(&order);
    bool ok = true;
    HR_EACH (next, order) {
        const hr_study_point *point = &r->study->points.items[next->value];
        if (ok && !r->session->signal && !is_given_up(point) && runs_made(point) <= round &&
            runs_made(point) < r->design->repeats)
            ok = point_run(r, next->value, false, error);
    }
    free(order.items);
    return ok;
}

bool hr_study_run(const hr_study_design *design, hr_study *study, hr_study_session *session,
                  hr_error *error)
{
    runner r = {design, study, session, 0};
    for (size_t i = session->first; i < session->end; i++)
        r.runs_left += hr_study_runs_lacking(design, &study->points.items[i]);
    bool ok = true;
    for (int round = 0; ok && round < design->repeats + SPARE_ROUNDS; round++)
        ok = round_run(&r, round, error);
    for (int round = 0; round <= SPARE_ROUNDS; round++)
        for (size_t i = session->first; ok && !session->signal && i < session->end; i++) {
            const hr_study_point *point = &study->points.items[i];
            if (point->times_s.count && lacks_recording(design, point))
                ok = point_run(&r, i, true, error);
        }
    return ok;
}
