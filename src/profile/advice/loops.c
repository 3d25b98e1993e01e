#include "profile/advice/loops.h"
#include "profile/advice/rules.h"
#include "recording/origin.h"

#include <stdlib.h>
#include <string.h>

const char *const hr_level_words[HR_LEVELS] = {"L1", "L2", "L3", "memory"};

/* What a step takes, from the least to the most. */
typedef enum { NOTHING, RELINK, BUILD, EDIT } means;

/* A hotspot gets the first that applies, since their savings overlap. One step that mends a whole
 * module is offered once, for the sum. */
static const struct rule {
    hr_loop_rule *find;
    enum { EACH, MODULE } scope;
    means takes;
    const char *name, *title, *cause;
} rules[] = {
    // clang-format off
    {hr_rule_slow_blas,      MODULE, RELINK, "slow_blas",       "Use a tuned BLAS",           "a slow BLAS"},
    {hr_rule_maths_calls,    MODULE, EDIT,   "maths_calls",     "Cut the maths calls",        "maths calls"},
    {hr_rule_pointer_chase,  EACH,   EDIT,   "pointer_chase",   "Stop chasing pointers",      "chasing pointers"},
    {hr_rule_strided,        EACH,   EDIT,   "strided",         "Walk memory in order",       "strided access"},
    {hr_rule_prefetch,       EACH,   EDIT,   "prefetch",        "Prefetch",                   "cache misses"},
    {hr_rule_indirect,       EACH,   EDIT,   "indirect",        "Reorder the data",           "scattered access"},
    {hr_rule_blocking,       EACH,   EDIT,   "blocking",        "Block the loops",            "fetching the same data again"},
    {hr_rule_write_allocate, EACH,   EDIT,   "write_allocate",  "Avoid write-allocates",      "loops at the memory roof"},
    {hr_rule_old_isa,        MODULE, BUILD,  "old_isa",         "Rebuild for this CPU",       "code built without AVX"},
    {hr_rule_chain,          EACH,   EDIT,   "dependent_chain", "Break the dependent chain",  "dependent chains"},
    {hr_rule_divides,        EACH,   EDIT,   "divides",         "Divide less",                "divides and square roots"},
    {hr_rule_short_trips,    EACH,   EDIT,   "short_trips",     "Lengthen the inner loop",    "short loops"},
    {hr_rule_small_calls,    MODULE, EDIT,   "small_calls",     "Inline the small calls",     "calls of small functions"},
    {hr_rule_not_vectorised, EACH,   EDIT,   "not_vectorised",  "Vectorise the loop",         "scalar arithmetic"},
    {hr_rule_misaligned,     EACH,   EDIT,   "misaligned",      "Align the arrays",           "misaligned access"},
    {hr_rule_no_fma,         MODULE, BUILD,  "no_fma",          "Allow fused multiply-adds",  "arithmetic without FMA"},
    {hr_rule_narrow_vectors, MODULE, BUILD,  "narrow_vectors",  "Widen the vectors",          "narrow vectors"},
    {hr_rule_unbalanced,     EACH,   EDIT,   "unbalanced",      "Balance adds and multiplies", "unbalanced arithmetic"},
    // clang-format on
};

/* A finding that would leave more of a hotspot's time than this is not its trouble. */
static const double most_left = 0.85;

/* A hotspot with less of the time is not remarked on. */
static const double remark_share = 0.1;

/* The most that a user would do to this code. The time of the system's libraries is charged to
 * their callers, and an interpreter's to the script. */
static means means_for(const hr_suspect *s)
{
    hr_charge_kind kind = hr_library_kind(basename(s->module_path));
    if ((kind != HR_CHARGE_TOUCH && kind != HR_CHARGE_BLAS) ||
        hr_module_interpreter(s->profile->recording, s->spot->function->module))
        return NOTHING;
    if (!hr_site_is_sealed(s->profile, hr_site_of(s->spot)))
        return EDIT;
    return kind == HR_CHARGE_BLAS ? RELINK : BUILD;
}

/* Of its function's hotspots, the narrowest that spans the call, or else the first. */
static const hr_hotspot *hotspot_calling(const hr_advice *advice, const hr_charge *call)
{
    const hr_hotspot *found = NULL;
    uint64_t narrowest = UINT64_MAX;
    HR_EACH (spot, advice->hotspots) {
        if (spot->function - advice->tree->profile->functions.items != call->caller)
            continue;
        uint64_t span = spot->body.end - spot->body.start;
        if (call->address - spot->body.start < span && span < narrowest) {
            narrowest = span;
            found = spot;
        }
        found = found ? found : spot;
    }
    return found;
}

static void maths_find(hr_suspect *s, const hr_advice *advice)
{
    HR_EACH (call, advice->charges.sites) {
        if (call->kind != HR_CHARGE_MATHS || hotspot_calling(advice, call) != s->spot)
            continue;
        s->maths_s += call->cost.user_s;
        if (!s->maths_function)
            s->maths_function = hr_routine_name(advice->tree, call->callee);
    }
}

/* A level's roof is its best kernel, which a loop that only reads may be unable to match. */
static void pace_find(hr_suspect *s, int threads)
{
    const hr_traffic *traffic = &s->figures->traffic;
    for (hr_level level = HR_LEVEL_L2; level < HR_LEVELS; level++) {
        bool writes = traffic->written_bytes[level] > 0.1 * traffic->bytes[level];
        double roof = hr_machine_bandwidth(s->machine, level, threads);
        double plain = hr_machine_kernel_bandwidth(
            s->machine, level, writes ? HR_STREAM_TRIAD : HR_STREAM_LOAD, threads);
        double pace = s->figures->level_fraction[level] * fmax(1, roof / plain);
        s->roofs_s = fmax(s->roofs_s, s->figures->level_fraction[level] * s->time_s);
        if (pace > s->pace) {
            s->pace = pace;
            s->level = level;
        }
    }
}

static int lanes_of(hr_width width, hr_fp_precision precision)
{
    return width == HR_WIDTH_SCALAR ? 1 : 1 << ((int)width + (int)precision);
}

static hr_suspect suspect_of(const hr_profile *profile, const hr_hotspot *spot)
{
    hr_fp_precision precision = hr_roofline_precision(
        (hr_fp_precision)hr_greatest(spot->flops.precision, HR_FP_PRECISIONS));
    uint32_t module = spot->function->module;
    int threads = spot->figures.host_threads;
    hr_suspect s = {
        .profile = profile,
        .machine = profile->machine,
        .spot = spot,
        .figures = &spot->figures,
        .module_path = module == HR_NO_MODULE ? "" : profile->recording->modules.items[module].path,
        .module_label = hr_module_label(profile->recording, module),
        .time_s = spot->figures.time_s,
        .least = hr_roofline_least_times(profile->machine, &spot->tally, threads),
        .width = (hr_width)hr_greatest(spot->flops.width, HR_WIDTHS),
        .best_width = hr_machine_best_width(profile->machine, precision),
    };
    s.lanes = lanes_of(s.width, precision);
    s.best_lanes = lanes_of(s.best_width, precision);
    s.roofs_s = s.core_s = fmax(s.least.peak_s, s.least.l1_s);
    pace_find(&s, threads);
    return s;
}

/* By action: what it saves at its own site. */
typedef HR_ARRAY(double) site_savings;

/* Adds to an earlier action of the same rule and module, if there is one. That takes the site and
 * words of whichever saves more, and leaves the other's in `action`. */
static bool action_join(hr_advice *advice, site_savings *own_s, hr_advice_action *action)
{
    HR_EACH (best_s, *own_s) {
        hr_advice_action *earlier = &advice->actions.items[best_s - own_s->items];
        if (earlier->rule != action->rule ||
            earlier->site.function->module != action->site.function->module)
            continue;
        double all_s = earlier->saving_s + action->saving_s;
        if (action->saving_s > *best_s) {
            hr_advice_action lesser = *earlier;
            *best_s = action->saving_s;
            *earlier = *action;
            *action = lesser;
        }
        earlier->saving_s = all_s;
        return true;
    }
    return false;
}

static bool rule_apply(hr_advice *advice, site_savings *own_s, const struct rule *rule,
                       const hr_suspect *s)
{
    hr_finding finding = rule->find(s);
    double time_s = s->time_s + (rule->find == hr_rule_maths_calls ? s->maths_s : 0);
    bool all_calls = rule->find == hr_rule_maths_calls || rule->find == hr_rule_small_calls;
    double saving_s = time_s * (all_calls ? hr_uncorrected(s->profile) : 1) - finding.least_s;
    hr_advice_action action = {rule->name,       rule->title,  hr_site_of(s->spot),
                               finding.evidence, finding.step, saving_s / s->figures->threads};
    bool applies = finding.evidence && finding.least_s < most_left * time_s;
    if (applies)
        hr_advice_blame(advice, rule->cause, time_s);
    if (applies && !(rule->scope == MODULE && action_join(advice, own_s, &action))) {
        HR_PUSH(*own_s, action.saving_s);
        hr_advice_offer(advice, action);
    } else {
        free(action.evidence);
        free(action.step);
    }
    return applies;
}

/* What can be said of a hotspot with nothing to mend. Returns what its time goes to, or NULL if
 * that is charged to its callers. */
static const char *acquit(const hr_suspect *s, hr_remark *remark)
{
    static const char *const at_roof[HR_LEVELS] = {"loops at the L1 roof", "loops at the L2 roof",
                                                   "loops at the L3 roof",
                                                   "loops at the memory roof"};
    static const char *const reasons[HR_REASONS] = {
        [HR_REASON_CHAIN] = "dependent chains",
        [HR_REASON_DIVIDES] = "divides and square roots",
        [HR_REASON_MISSES] = "cache misses that little overlaps",
        [HR_REASON_SHORT_TRIPS] = "short loops",
        [HR_REASON_CALLS] = "calls of small functions",
        [HR_REASON_BRANCHES] = "branches that go either way",
        [HR_REASON_INSTRUCTIONS] = "instructions other than arithmetic"};
    const hr_figures *f = s->figures;
    double peak = f->flops_per_s / f->peak_flops_per_s, l1 = s->least.l1_s / s->time_s;
    if (peak > 0.6) {
        remark->text = hr_string_format("at its roof, with %s of the peak. Only fewer FLOPs help.",
                                        hr_word_percent(peak).text);
        return "loops near the peak";
    }
    if (s->pace >= HR_STARVED_PACE || l1 > 0.6) {
        hr_level level = s->pace >= HR_STARVED_PACE ? s->level : HR_LEVEL_L1;
        remark->text = hr_string_format(
            "at its roof, moving %s GB/s from %s. Only fewer bytes help%s.",
            hr_word_number((level ? f->traffic.bytes[level] : f->bytes) * f->threads / s->time_s /
                           1e9)
                .text,
            hr_level_words[level], f->flops > 0 && s->width < s->best_width ? ", not vectors" : "");
        return at_roof[level];
    }
    if (means_for(s) <= RELINK)
        return means_for(s) == RELINK ? "BLAS and LAPACK" : NULL;
    if (hr_suspect_is_sparse(s) && s->spot->slowness.reason != HR_REASON_CHAIN) {
        remark->rule = "sparse";
        remark->text = hr_string_copy(
            "it finds its data through indices and does little with each, so vectors gain little. "
            "Seek fewer passes, as with a better preconditioner.");
        return "sparse loops";
    }
    remark->rule = "reason";
    const char *reason = reasons[s->spot->slowness.reason];
    if (reason)
        remark->text = hr_string_format("far under its roofs. The likely cause is %s.", reason);
    return reason                    ? reason
           : isnan(f->flops)         ? "code that was not counted"
           : f->ceiling_fraction > 0 ? "arithmetic under its roofs"
                                     : "code with few FLOPs";
}

static void hotspot_judge(hr_advice *advice, site_savings *own_s, const hr_suspect *s)
{
    const hr_body *body = &s->spot->body;
    if (hr_habits_unoptimised(body->habits, body->instructions))
        return;
    means at_hand = means_for(s);
    if (at_hand == BUILD)
        hr_advice_blame(advice, "maths calls", s->maths_s);
    for (size_t i = 0; i < HR_LENGTH(rules); i++)
        if (rules[i].takes <= at_hand && rule_apply(advice, own_s, &rules[i], s))
            return;
    hr_remark remark = {.rule = "at_roof", .site = hr_site_of(s->spot)};
    const char *cause = acquit(s, &remark);
    if (cause)
        hr_advice_blame(advice, cause, s->time_s);
    bool repeats = false;
    HR_EACH (earlier, advice->remarks)
        repeats |= strcmp(earlier->rule, "sparse") == 0 && earlier->rule == remark.rule;
    if (remark.text && !repeats && s->time_s > remark_share * s->profile->time.total_s)
        hr_advice_remark(advice, remark);
    else
        free(remark.text);
}

/* An action for a whole module saves more than the table shows for the loop that it names. */
static void share_explain(hr_advice_action *action, const hr_profile *profile, double own_s)
{
    if (!(action->saving_s > 1.05 * own_s))
        return;
    char *module = hr_module_label(profile->recording, action->site.function->module);
    char *evidence =
        hr_string_format("%s %s of the saving is here, and the rest in other code of %s.",
                         action->evidence, hr_word_percent(own_s / action->saving_s).text, module);
    free(module);
    free(action->evidence);
    action->evidence = evidence;
}

void hr_advise_on_loops(hr_advice *advice, const hr_profile *profile)
{
    site_savings own_s = {0};
    HR_EACH (action, advice->actions)
        HR_PUSH(own_s, action->saving_s);
    HR_EACH (spot, advice->hotspots) {
        hr_suspect suspect = suspect_of(profile, spot);
        maths_find(&suspect, advice);
        hotspot_judge(advice, &own_s, &suspect);
        free(suspect.maths_function);
        free(suspect.module_label);
    }
    for (size_t i = 0; i < own_s.count; i++)
        share_explain(&advice->actions.items[i], profile, own_s.items[i]);
    free(own_s.items);
}
