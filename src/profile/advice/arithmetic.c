/* Rules on the instructions that do the FLOPs. */
#include "base/string_list.h"
#include "profile/advice/loops.h"
#include "recording/origin.h"

#include <stdlib.h>
#include <string.h>

static const char *const width_words[HR_WIDTHS] = {"scalar", "SSE", "AVX2", "AVX-512"};

/* It does enough arithmetic, and gets its data fast enough, for better arithmetic to help. Code
 * that finishes so few instructions a cycle is waiting for something else. */
static bool computes(const hr_candidate *c)
{
    const hr_body *body = &c->spot->body;
    return body->features[HR_FEATURE_SSE] + body->features[HR_FEATURE_AVX] >
               0.08 * body->instructions &&
           !isnan(c->figures->ceiling_fraction) && c->bandwidth_use < HR_BANDWIDTH_BOUND &&
           !hr_candidate_is_data_bound(c) && c->spot->slowness.reason != HR_REASON_MASKS &&
           c->spot->slowness.reason != HR_REASON_MISSES &&
           body->instructions > 0.4 * c->spot->slowness.cycles;
}

static bool is_sse_only(const hr_candidate *c)
{
    return c->spot->body.features[HR_FEATURE_AVX] == 0 && c->best_width >= HR_WIDTH_256;
}

static double scalar_share(const hr_candidate *c)
{
    return c->spot->flops.width[HR_WIDTH_SCALAR] / c->figures->flops;
}

/* Wider vectors gain their lanes, and FMA and more registers as much again at most. */
static double widest_s(const hr_candidate *c)
{
    return fmax(c->roofs_s, c->time_s * c->lanes / c->best_lanes / 2);
}

static bool multiplies_matrices(const hr_candidate *c)
{
    char *name = hr_function_name(c->profile, c->spot->function);
    bool found =
        *name && strchr("sdcz", *name) &&
        hr_string_listed("gemm* symm* hemm* syrk* herk* trmm* trsm*", name + 1, strlen(name + 1));
    free(name);
    return found;
}

/* A tuned BLAS of this name only passes its calls on. */
static bool is_reference_blas(const hr_candidate *c)
{
    return hr_starts_with(c->module_label, "libblas.") && computes(c) && is_sse_only(c);
}

hr_finding hr_rule_slow_blas(const hr_candidate *c)
{
    double share = c->figures->flops_per_s / c->figures->peak_flops_per_s;
    if (!(share < 0.7) || c->width >= c->best_width ||
        !(multiplies_matrices(c) || is_reference_blas(c)))
        return (hr_finding){0};
    return (hr_finding){
        .evidence = hr_string_format("%s in %s run at %s of the peak, on %d of %d lanes.",
                                     multiplies_matrices(c) ? "Matrix products" : "Routines",
                                     basename(c->module_path), hr_word_percent(share).text,
                                     c->lanes, c->best_lanes),
        .step =
            strstr(c->module_path, "openblas")
                ? hr_string_format("OpenBLAS took this CPU for an older one: upgrade it, or set "
                                   "OPENBLAS_CORETYPE=%s.",
                                   c->best_width == HR_WIDTH_512 ? "SkylakeX" : "Haswell")
                : hr_string_copy("Link with a recent OpenBLAS, BLIS or MKL instead."),
        .least_s = c->least.peak_s};
}

/* In the user's own code, a scalar loop is a matter for hr_rule_not_vectorised. */
hr_finding hr_rule_old_isa(const hr_candidate *c)
{
    bool packaged = hr_module_is_packaged(c->profile->recording, c->spot->function->module);
    bool vectorised = scalar_share(c) < 0.2;
    if (!computes(c) || !is_sse_only(c) || !(vectorised || packaged) ||
        c->spot->slowness.reason == HR_REASON_CHAIN || (!vectorised && hr_candidate_is_sparse(c)))
        return (hr_finding){0};
    const hr_body *body = &c->spot->body;
    bool may_widen = body->depth > 0 && c->figures->flops_per_byte > 0.03 &&
                     body->short_instructions < 0.5 * body->instructions;
    const char *more = ", and turn on its vectorised kernels if it has any: flags alone gain "
                       "little on scalar loops.";
    if (vectorised)
        more = packaged ? ", and choose the widest SIMD in its build options if it has one." : ".";
    return (hr_finding){
        .evidence = hr_string_format(
            "It is SSE2 only, with no FMA, and %s of its FLOPs are %s; this CPU does "
            "%d at once with %s.",
            hr_word_percent(fmax(scalar_share(c), 1 - scalar_share(c))).text,
            scalar_share(c) < 0.5 ? "128 bits wide" : "scalar", c->best_lanes,
            width_words[c->best_width]),
        .step = hr_string_format("Build %s %swith -O3 -march=native%s", c->module_label,
                                 packaged ? "from source " : "", more),
        .least_s = vectorised || may_widen ? widest_s(c) : fmax(c->roofs_s, c->time_s / 2)};
}

static const char *obstacle(const hr_candidate *c)
{
    const hr_hotspot *spot = c->spot;
    if (!spot->is_loop)
        return "inline it into the loop that calls it";
    if (spot->body.calls > 0.002 * spot->body.instructions)
        return "inline what it calls";
    if (spot->body.short_instructions > 0.5 * spot->body.instructions)
        return "put a longer loop innermost";
    if (spot->body.chain.cycles_of[HR_LINK_SUM] > 0)
        return "mark its sums with `omp simd reduction` (-fopenmp-simd)";
    if (spot->body.unpredictable_branches > 0.002 * spot->body.instructions)
        return "turn its branches into selections";
    return "mark it `omp simd` (-fopenmp-simd) if its trips are independent";
}

hr_finding hr_rule_not_vectorised(const hr_candidate *c)
{
    if (!computes(c) || c->width != HR_WIDTH_SCALAR || c->best_width == HR_WIDTH_SCALAR ||
        hr_candidate_is_sparse(c) || c->is_remainder)
        return (hr_finding){0};
    return (hr_finding){
        .evidence = hr_string_format("%s of its FLOPs are scalar%s; this CPU does %d at once.",
                                     hr_word_percent(scalar_share(c)).text,
                                     is_sse_only(c) ? ", in SSE2 code" : "", c->best_lanes),
        .step = hr_string_format(
            "Build with -O3 -march=native and %s; GCC's -fopt-info-vec-missed says "
            "what else stops it.",
            obstacle(c)),
        .least_s = widest_s(c)};
}

hr_finding hr_rule_narrow_vectors(const hr_candidate *c)
{
    if (!computes(c) || c->width == HR_WIDTH_SCALAR || c->width >= c->best_width ||
        scalar_share(c) > 0.2 || hr_candidate_is_sparse(c) || c->is_remainder ||
        c->spot->slowness.reason == HR_REASON_SHORT_TRIPS)
        return (hr_finding){0};
    return (hr_finding){.evidence = hr_string_format(
                            "Its vectors hold %d numbers; this CPU does %d at once with %s.",
                            c->lanes, c->best_lanes, width_words[c->best_width]),
                        .step = hr_string_format(
                            "Build %s with -march=native -mprefer-vector-width=%d or, if it has "
                            "kernels of its own, choose those for %s.",
                            c->module_label, 64 << c->best_width, width_words[c->best_width]),
                        .least_s = widest_s(c)};
}

hr_finding hr_rule_no_fma(const hr_candidate *c)
{
    const double *features = c->spot->body.features, *kind = c->spot->flops.kind;

    if (!computes(c) || kind[HR_OP_FMA] > 0 || features[HR_FEATURE_AVX] == 0 ||
        features[HR_FEATURE_FUSABLE] < 0.2 * features[HR_FEATURE_AVX] ||
        isnan(hr_machine_peak(c->machine, HR_FP_F64, c->width, HR_PEAK_FMA, 1)))
        return (hr_finding){0};
    return (hr_finding){
        .evidence = hr_string_copy("It has multiplies that feed adds, and fuses none of them."),
        .step = hr_string_copy(
            "Build with -march=native -ffp-contract=fast; -std=c11 and its kin turn that "
            "off in GCC. The last digits may change."),
        .least_s = fmax(c->roofs_s, c->time_s * (1 - fmin(kind[HR_OP_ADD], kind[HR_OP_MUL]) /
                                                         c->figures->flops))};
}

/* At best, each instruction does the work of two. */
hr_finding hr_rule_unbalanced(const hr_candidate *c)
{
    const double *kind = c->spot->flops.kind;
    double lanes = kind[HR_OP_ADD] + kind[HR_OP_MUL] + kind[HR_OP_FMA] / 2;
    double unpaired = fabs(kind[HR_OP_ADD] - kind[HR_OP_MUL]) / lanes;
    if (!computes(c) || !(unpaired > 0.35) || c->figures->divides_limit ||
        !(c->least.mix_s > 0.6 * c->time_s && c->least.mix_s > 1.2 * c->least.peak_s))
        return (hr_finding){0};
    bool adds = kind[HR_OP_ADD] > kind[HR_OP_MUL];
    return (hr_finding){
        .evidence = hr_string_format(
            "%s of its arithmetic is %s, so it can reach only %s of the peak.",
            hr_word_percent(unpaired).text,
            adds ? "adds with no multiply to join" : "multiplies with no add to join",
            hr_word_percent(c->least.peak_s / c->least.mix_s).text),
        .step = hr_string_copy(
            adds ? "Keep the partial sums that neighbouring trips share."
                 : "Factor common terms out, as Horner's rule does for a polynomial."),
        .least_s = fmax(c->least.l1_s, c->least.mix_s / 2)};
}
