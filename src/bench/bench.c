#include "bench/bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SPILL_MULTIPLE = 4 };

hr_bench_result *hr_bench_result_add(const hr_bench *bench, hr_bench_report *report,
                                     const char *variant)
{
    hr_bench_result *result = hr_allocate(1, sizeof *result);
    *result = (hr_bench_result){.benchmark = bench->benchmark->name,
                                .variant = hr_string_copy(variant),
                                .size = bench->size,
                                .ranks = bench->ranks->count,
                                .threads = bench->threads,
                                .time_s = NAN,
                                .flops_per_s = NAN,
                                .bytes_per_s = NAN,
                                .interactions_per_s = NAN,
                                .roof = NAN,
                                .own_s = NAN};
    HR_PUSH(report->results, result);
    return result;
}

static void roof_set(const hr_bench *bench, hr_bench_result *result, double roof, const char *name)
{
    result->roof = bench->benchmark->copies ? roof / bench->ranks->count : roof;
    result->roof_name = name;
}

void hr_bench_roof_compute(const hr_bench *bench, hr_bench_result *result,
                           hr_fp_precision precision)
{
    roof_set(bench, result, bench->peak_flops_per_s[precision], "compute");
}

hr_level hr_bench_level(const hr_bench *bench, double working_set_bytes)
{
    hr_level level = HR_LEVEL_L1;
    while (level < HR_LEVEL_MEMORY && working_set_bytes > bench->cache_bytes[level])
        level++;
    return level;
}

double hr_bench_last_cache_bytes(const hr_bench *bench)
{
    return fmax(bench->cache_bytes[HR_LEVEL_L2], bench->cache_bytes[HR_LEVEL_L3]);
}

void hr_bench_roof_traffic(const hr_bench *bench, hr_bench_result *result,
                           hr_fp_precision precision, double working_set_bytes,
                           double score_per_byte, hr_traffic_mix mix)
{
    hr_level level = hr_bench_level(bench, working_set_bytes);
    double bytes_per_s = hr_mixed_roof(&bench->levels[level], mix), held_bytes = 0;
    for (hr_level above = 0; above < level; above++)
        held_bytes += bench->cache_bytes[above];
    /* Caches may keep part of a set that is a little too large, and that part need not cross. */
    if (level && working_set_bytes < SPILL_MULTIPLE * held_bytes && !isnan(bytes_per_s)) {
        bytes_per_s /= fmax(0, 1 - held_bytes / working_set_bytes);
        double above_bytes_per_s = hr_mixed_roof(&bench->levels[level - 1], mix);
        if (above_bytes_per_s < bytes_per_s) {
            bytes_per_s = above_bytes_per_s;
            level--;
        }
    }
    double roof = score_per_byte * bytes_per_s;
    if (result->score == HR_RATE_FLOPS && bench->peak_flops_per_s[precision] < roof)
        hr_bench_roof_compute(bench, result, precision);
    else
        roof_set(bench, result, roof, hr_level_names[level]);
}

bool hr_bench_planted(const char *check)
{
    const char *planted = getenv("HEADROOM_PLANT_ERROR");
    return planted && strcmp(planted, check) == 0;
}
