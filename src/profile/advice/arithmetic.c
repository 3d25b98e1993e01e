/* Rules on the instructions that do the FLOPs. */
#include "profile/advice/loops.h"
#include "recording/origin.h"

#include <stdlib.h>
#include <string.h>

static const char *const width_words[HR_WIDTHS] = {"scalar", "SSE", "AVX2", "AVX-512"};

/* It does enough arithmetic, and gets its data fast enough, for better arithmetic to help. Code
 * that finishes so few instructions a cycle is waiting for something else. */
static bool computes(const hr_suspect *s)
{
    const hr_body *body = &s->spot->body;
    return body->habits[HR_HABIT_SSE] + body->habits[HR_HABIT_AVX] > 0.08 * body->instructions &&
           !isnan(s->figures->ceiling_fraction) && s->pace < HR_STARVED_PACE &&
           s->spot->slowness.reason != HR_REASON_MISSES &&
           body->instructions > 0.4 * s->spot->slowness.cycles;
}

static bool is_sse_only(const hr_suspect *s)
{
    return s->spot->body.habits[HR_HABIT_AVX] == 0 && s->best_width >= HR_WIDTH_256;
}

static double scalar_share(const hr_suspect *s)
{
    return s->spot->flops.width[HR_WIDTH_SCALAR] / s->figures->flops;
}

/* Wider vectors gain their lanes, and FMA and more registers as much again at most. */
static double widest_s(const hr_suspect *s)
{
    return fmax(s->roofs_s, s->time_s * s->lanes / s->best_lanes / 2);
}

static bool multiplies_matrices(const hr_suspect *s)
{
    static const char *const routines[] = {"gemm", "symm", "hemm", "syrk", "herk", "trmm", "trsm"};
    char *name = hr_function_name(s->profile, s->spot->function);
    bool found = false;
    for (size_t i = 0; i < HR_LENGTH(routines); i++)
        found |= *name && strchr("sdcz", *name) && strncmp(name + 1, routines[i], 4) == 0;
    free(name);
    return found;
}

/* A tuned BLAS of this name only passes its calls on. */
static bool is_reference_blas(const hr_suspect *s)
{
    return strncmp(s->module_label, "libblas.", 8) == 0 && computes(s) && is_sse_only(s);
}

hr_finding hr_rule_slow_blas(const hr_suspect *s)
{
    double share = s->figures->flops_per_s / s->figures->peak_flops_per_s;
    if (!(share < 0.7) || s->width >= s->best_width ||
        !(multiplies_matrices(s) || is_reference_blas(s)))
        return (hr_finding){0};
    return (hr_finding){
        hr_string_format("%s in %s run at %s of the peak, on %d of %d lanes.",
                         multiplies_matrices(s) ? "Matrix products" : "Routines",
                         basename(s->module_path), hr_word_percent(share).text, s->lanes,
                         s->best_lanes),
        strstr(s->module_path, "openblas")
            ? hr_string_format("OpenBLAS took this CPU for an older one: upgrade it, or set "
                               "OPENBLAS_CORETYPE=%s.",
                               s->best_width == HR_WIDTH_512 ? "SkylakeX" : "Haswell")
            : hr_string_copy("Link with a recent OpenBLAS, BLIS or MKL instead."),
        s->least.peak_s};
}

/* In the user's own code, a scalar loop is a matter for hr_rule_not_vectorised. */
hr_finding hr_rule_old_isa(const hr_suspect *s)
{
    bool packaged = hr_module_is_packaged(s->profile->recording, s->spot->function->module);
    bool vectorised = scalar_share(s) < 0.2;
    if (!computes(s) || !is_sse_only(s) || !(vectorised || packaged) ||
        s->spot->slowness.reason == HR_REASON_CHAIN || (!vectorised && hr_suspect_is_sparse(s)))
        return (hr_finding){0};
    const hr_body *body = &s->spot->body;
    bool may_widen = body->depth > 0 && s->figures->flops_per_byte > 0.03 &&
                     body->short_instructions < 0.5 * body->instructions;
    return (hr_finding){
        hr_string_format("It is SSE2 only, with no FMA, and %s of its FLOPs are %s; this CPU does "
                         "%d at once with %s.",
                         hr_word_percent(fmax(scalar_share(s), 1 - scalar_share(s))).text,
                         scalar_share(s) < 0.5 ? "128 bits wide" : "scalar", s->best_lanes,
                         width_words[s->best_width]),
        hr_string_format("Build %s %swith -O3 -march=native%s", s->module_label,
                         packaged ? "from source " : "",
                         vectorised && packaged
                             ? ", and choose the widest SIMD in its build options if it has one."
                         : vectorised ? "."
                                      : ", and turn on its vectorised kernels if it has any: flags "
                                        "alone gain little on scalar loops."),
        vectorised || may_widen ? widest_s(s) : fmax(s->roofs_s, s->time_s / 2)};
}

static const char *obstacle(const hr_suspect *s)
{
    const hr_hotspot *spot = s->spot;
    if (!spot->is_loop)
        return "inline it into the loop that calls it";
    if (spot->body.calls > 0.002 * spot->body.instructions)
        return "inline what it calls";
    if (spot->body.short_instructions > 0.5 * spot->body.instructions)
        return "put a longer loop innermost";
    if (spot->body.chain.cycles_of[HR_LINK_SUM] > 0)
        return "mark its sums with `omp simd reduction` (-fopenmp-simd)";
    if (spot->body.doubtful_branches > 0.002 * spot->body.instructions)
        return "turn its branches into selections";
    return "mark it `omp simd` (-fopenmp-simd) if its trips are independent";
}

hr_finding hr_rule_not_vectorised(const hr_suspect *s)
{
    if (!computes(s) || s->width != HR_WIDTH_SCALAR || s->best_width == HR_WIDTH_SCALAR)
        return (hr_finding){0};
    return (hr_finding){
        hr_string_format("%s of its FLOPs are scalar%s; this CPU does %d at once.",
                         hr_word_percent(scalar_share(s)).text,
                         is_sse_only(s) ? ", in SSE2 code" : "", s->best_lanes),
        hr_string_format("Build with -O3 -march=native and %s; GCC's -fopt-info-vec-missed says "
                         "what else stops it.",
                         obstacle(s)),
        widest_s(s)};
}

hr_finding hr_rule_narrow_vectors(const hr_suspect *s)
{
    if (!computes(s) || s->width == HR_WIDTH_SCALAR || s->width >= s->best_width ||
        scalar_share(s) > 0.2 || s->spot->slowness.reason == HR_REASON_SHORT_TRIPS)
        return (hr_finding){0};
    return (hr_finding){
        hr_string_format("Its vectors hold %d numbers; this CPU does %d at once with %s.", s->lanes,
                         s->best_lanes, width_words[s->best_width]),
        hr_string_format("Build %s with -march=native -mprefer-vector-width=%d or, if it has "
                         "kernels of its own, choose those for %s.",
                         s->module_label, 64 << s->best_width, width_words[s->best_width]),
        widest_s(s)};
}

hr_finding hr_rule_no_fma(const hr_suspect *s)
{
    const double *habits = s->spot->body.habits, *kind = s->spot->flops.kind;

    if (!computes(s) || kind[HR_OP_FMA] > 0 || habits[HR_HABIT_AVX] == 0 ||
        habits[HR_HABIT_FUSABLE] < 0.2 * habits[HR_HABIT_AVX] ||
        isnan(hr_machine_peak(s->machine, HR_FP_F64, s->width, HR_PEAK_FMA, 1)))
        return (hr_finding){0};
    return (hr_finding){
        hr_string_copy("It has multiplies that feed adds, and fuses none of them."),
        hr_string_copy(
            "Build with -march=native -ffp-contract=fast; -std=c11 and its kin turn that "
            "off in GCC. The last digits may change."),
        fmax(s->roofs_s,
             s->time_s * (1 - fmin(kind[HR_OP_ADD], kind[HR_OP_MUL]) / s->figures->flops))};
}

/* At best, each instruction does the work of two. */
hr_finding hr_rule_unbalanced(const hr_suspect *s)
{
    const double *kind = s->spot->flops.kind;
    double lanes = kind[HR_OP_ADD] + kind[HR_OP_MUL] + kind[HR_OP_FMA] / 2;
    double unpaired = fabs(kind[HR_OP_ADD] - kind[HR_OP_MUL]) / lanes;
    if (!computes(s) || !(unpaired > 0.35) || s->figures->divides_limit ||
        !(s->least.mix_s > 0.6 * s->time_s && s->least.mix_s > 1.2 * s->least.peak_s))
        return (hr_finding){0};
    bool adds = kind[HR_OP_ADD] > kind[HR_OP_MUL];
    return (hr_finding){
        hr_string_format("%s of its arithmetic is %s, so it can reach only %s of the peak.",
                         hr_word_percent(unpaired).text,
                         adds ? "adds with no multiply to join" : "multiplies with no add to join",
                         hr_word_percent(s->least.peak_s / s->least.mix_s).text),
        hr_string_copy(adds ? "Keep the partial sums that neighbouring trips share."
                            : "Factor common terms out, as Horner's rule does for a polynomial."),
        fmax(s->least.l1_s, s->least.mix_s / 2)};
}
