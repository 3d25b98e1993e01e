#include "model/roofline.h"
#include "report/profile_notes.h"
#include "report/words.h"

#include <math.h>
#include <stdlib.h>

static char *at_l1_roof(const hr_machine *machine, const hr_hotspot *spot)
{
    (void)machine;
    return spot->figures.bound != HR_BOUND_L1
               ? NULL
               : hr_string_copy("Loads and stores run at the L1 roof; only fewer of them help.");
}

static char *at_divide_roof(const hr_machine *machine, const hr_hotspot *spot)
{
    (void)machine;
    return spot->figures.bound != HR_BOUND_COMPUTE || !spot->figures.divides_limit
               ? NULL
               : hr_string_copy("Divides and square roots set its pace; do fewer, or vectorise.");
}

static char *at_peak(const hr_machine *machine, const hr_hotspot *spot)
{
    (void)machine;
    double share = spot->figures.flops_per_s / spot->figures.peak_flops_per_s;
    return !(share > 0.7)
               ? NULL
               : hr_string_format("It runs at %s of the peak; only fewer FLOPs help much.",
                                  hr_word_percent(share).text);
}

static char *narrow(const hr_machine *machine, const hr_hotspot *spot)
{
    static const char *const words[HR_WIDTHS] = {"scalar", "128 bits wide", "256 bits wide"};
    hr_fp_precision precision = hr_roofline_precision(
        (hr_fp_precision)hr_greatest(spot->flops.precision, HR_FP_PRECISIONS));
    hr_width width = (hr_width)hr_greatest(spot->flops.width, HR_WIDTHS);
    hr_width best = hr_roofline_best_width(machine, precision);
    if (width >= best)
        return NULL;
    return hr_string_format("%s of its FLOPs are %s%s; this CPU does %d at once.",
                            hr_word_percent(spot->flops.width[width] / spot->figures.flops).text,
                            words[width], spot->flops.kind[HR_OP_FMA] > 0 ? "" : ", with no FMA",
                            1 << (best + precision));
}

/* Bytes that all came from memory would hold a plain streaming loop to about this rate. */
static char *at_memory_pace(const hr_machine *machine, const hr_hotspot *spot)
{
    const hr_figures *f = &spot->figures;
    double share = f->bytes_per_s / f->memory_bytes_per_s;
    if (!spot->is_straight || f->bound != HR_BOUND_UNKNOWN || f->flops_per_byte > 0.25 ||
        !(share > 0.3 && share < 1.1))
        return NULL;
    char *otherwise = narrow(machine, spot);
    char *finding = hr_string_format(
        "Memory bounds it if its data exceed the caches (%s of %s GB/s).%s%s",
        hr_word_number(f->bytes_per_s / 1e9).text, hr_word_number(f->memory_bytes_per_s / 1e9).text,
        otherwise ? " If not: " : "", otherwise ? otherwise : "");
    free(otherwise);
    return finding;
}

char *hr_hotspot_finding(const hr_profile *profile, const hr_hotspot *hotspot)
{
    static char *(*const rules[])(const hr_machine *, const hr_hotspot *) = {
        at_l1_roof, at_divide_roof, at_peak, at_memory_pace, narrow};
    char *finding = NULL;
    for (size_t i = 0; !finding && i < HR_LENGTH(rules); i++)
        if (!isnan(hotspot->figures.ceiling_fraction))
            finding = rules[i](profile->machine, hotspot);
    return finding;
}
