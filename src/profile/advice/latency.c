/* Rules on code that waits for its own results, or spends its time getting started. */
#include "profile/advice/loops.h"

#include <string.h>

hr_finding hr_rule_maths_calls(const hr_candidate *c)
{
    if (c->maths_s < 0.5 * c->time_s || !c->maths_function)
        return (hr_finding){0};
    /* The vector ABI's names, and Intel's. */
    bool vector = strstr(c->maths_function, "_ZGV") || strstr(c->maths_function, "__svml_");
    return (hr_finding){
        .evidence =
            hr_string_format("Its calls of %s and the like take %s of the time.", c->maths_function,
                             hr_word_percent(c->maths_s / c->profile->time.total_s).text),
        .step = hr_string_copy(
            vector ? "They are vector versions already, so keep results that repeat."
                   : "Keep results that repeat, write small powers as products, or build with -O3 "
                     "-march=native -ffast-math for vector versions, which round differently."),
        .least_s = c->roofs_s,
        .callee_s = c->maths_s};
}

static const char *chain_step(const hr_chain *chain)
{
    if (chain->cycles_of[HR_LINK_RELOAD] > 0)
        return "It passes through memory: keep the running value in a local variable.";
    if (chain->cycles_of[HR_LINK_SUM] == chain->cycles)
        return "If it is a sum, keep several partial sums, or allow that with `omp simd reduction` "
               "(-O3 -march=native -fopenmp-simd). If not, interleave independent rows.";
    return "Interleave several independent recurrences, such as those of neighbouring rows.";
}

hr_finding hr_rule_chain(const hr_candidate *c)
{
    const hr_chain *chain = &c->spot->body.chain;
    if (c->spot->slowness.reason != HR_REASON_CHAIN || chain->cycles_of[HR_LINK_LOAD] > 0)
        return (hr_finding){0};
    return (hr_finding){
        .evidence = hr_string_format(
            "Each trip waits %.0f cycles or more for the one before, which is %s of "
            "its time.",
            chain->cycles, hr_word_percent(fmin(1, c->spot->slowness.share[HR_REASON_CHAIN])).text),
        .step = hr_string_copy(chain_step(chain)),
        .least_s = c->roofs_s};
}

hr_finding hr_rule_divides(const hr_candidate *c)
{
    const hr_tally *tally = &c->spot->tally;
    double roots = tally->instructions_of[HR_OP_SQRT], divides = tally->instructions_of[HR_OP_DIV];
    if (c->spot->slowness.reason != HR_REASON_DIVIDES)
        return (hr_finding){0};
    const char *what = "Divides";
    if (roots > 0)
        what = divides > 0 ? "Divides and square roots" : "Square roots";
    const char *step =
        c->width < c->best_width
            ? "Multiply by a reciprocal that is worked out once, and vectorise what is left (-O3 "
              "-march=native -fno-math-errno)."
            : "Multiply by a reciprocal that is worked out once, and compare squares, not roots.";
    if (c->spot->body.features[HR_FEATURE_INTEGER_DIVIDE] > roots + divides) {
        what = "Integer divides";
        step = "Make the divisor a constant, or wrap indices with a comparison instead of `%`.";
    }
    return (hr_finding){
        .evidence = hr_string_format(
            "%s keep the divider busy for %s of its time.", what,
            hr_word_percent(fmin(1, c->spot->slowness.share[HR_REASON_DIVIDES])).text),
        .step = hr_string_copy(step),
        .least_s = c->roofs_s};
}

hr_finding hr_rule_short_trips(const hr_candidate *c)
{
    const hr_body *body = &c->spot->body;
    if (c->spot->slowness.reason != HR_REASON_SHORT_TRIPS)
        return (hr_finding){0};
    return (hr_finding){
        .evidence = hr_string_format(
            "Its inner loop makes %.1f trips at a time, too few to repay its start.",
            body->short_trips / body->short_entries),
        .step = hr_string_copy(
            "Merge the loops, put the longest innermost, or make the short one's length "
            "a constant."),
        .least_s = c->roofs_s};
}

/* Inlining removes loads and stores too, so only the FLOPs are left for certain. */
hr_finding hr_rule_small_calls(const hr_candidate *c)
{
    const hr_tally *tally = &c->spot->tally;
    double calls = fmax(tally->calls_made, tally->instructions_of[HR_OP_CALL] - tally->calls_made);
    if (tally->instructions > 30 * calls || c->spot->is_rest ||
        c->spot->slowness.share[HR_REASON_CALLS] < 0.2 || hr_candidate_is_data_bound(c) ||
        c->profile->total.flops < 0.01 * c->profile->total.instructions)
        return (hr_finding){0};
    return (hr_finding){
        .evidence = hr_string_format("It runs only %.0f instructions for each call.",
                                     tally->instructions / calls),
        .step =
            hr_string_copy("Define small functions in a header or build with -flto, and call them "
                           "directly, not through a pointer."),
        .least_s = c->least.peak_s};
}
