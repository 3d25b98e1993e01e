#include "profile/view/user_regions.h"

#include "base/words.h"
#include "output/json_members.h"
#include "profile/view/pmu.h"
#include "recording/user_regions.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 6, NAME_COLUMNS = 36 };

static const struct {
    const char *key, *fault;
} misuses[HR_MISUSES] = {
    [HR_MISUSE_NOT_OPEN] = {"not_open", "was ended where it was not open"},
    [HR_MISUSE_LEFT_OPEN] = {"left_open", "was never ended"},
    [HR_MISUSE_NO_ROOM] = {"no_room", "is past the limit of 1024 a thread, 64 deep"},
};

/* One for each of the recording's region_uses, for free(). */
static hr_pmu_sum *readings_by_use(const hr_recording *recording, const hr_pmu_events *events)
{
    hr_pmu_sum *sums = hr_allocate(recording->region_uses.count, sizeof *sums);
    for (size_t i = 0; i < recording->region_uses.count; i++)
        sums[i].wall_s = sums[i].cpu_s = (double)recording->region_uses.items[i].sums.time_ns / 1e9;
    HR_EACH (reading, recording->readings)
        if (reading->region != HR_NO_USER_REGION)
            hr_pmu_sum_add(&sums[reading->region], events, reading);
    return sums;
}

static void share_write(hr_output *stream, const hr_recording *recording,
                        hr_user_region_share share)
{
    double unknown = recording->run.uncounted_reason || share.use->cut ? NAN : 0;
    hr_thread_write_json(stream, recording, share.use->thread);
    number_write(stream, "calls", (double)share.use->calls);
    number_write(stream, "time_s", share.time_s);
    number_write(stream, "flops", (double)share.use->sums.flops + unknown);
    number_write(stream, "bytes", (double)share.use->sums.bytes + unknown);
}

static void region_write(hr_output *stream, const hr_user_region *region)
{
    hr_output_text(stream, "\"name\":");
    hr_output_json_string(stream, region->name);
    number_write(stream, "parent",
                 region->parent == HR_NO_USER_REGION ? NAN : (double)region->parent);
    number_write(stream, "depth", region->depth);
    number_write(stream, "calls", region->calls);
    number_write(stream, "time_s", region->time_s);
    number_write(stream, "own_s", region->own_s);
    number_write(stream, "longest_s", region->longest_s);
    number_write(stream, "measured_s", region->measured_s);
    number_write(stream, "flops", region->flops);
    number_write(stream, "flops_per_s", region->flops_per_s);
    number_write(stream, "bytes", region->bytes);
    number_write(stream, "instructions", region->instructions);
}

static void regions_write(hr_output *stream, const hr_recording *recording)
{
    hr_user_regions regions = hr_user_regions_find(recording);
    hr_pmu_events events = hr_pmu_events_of(recording);
    hr_pmu_sum *readings = readings_by_use(recording, &events);
    hr_output_text(stream, ",\"regions\":[");
    HR_EACH (region, regions) {
        hr_output_text(stream, region == regions.items ? "\n{" : ",\n{");
        region_write(stream, region);
        if (events.count)
            hr_pmu_sum_write_json(stream, &events, &region->pmu);
        hr_output_text(stream, ",\"threads\":[");
        HR_EACH (share, region->uses) {
            hr_output_text(stream, share == region->uses.items ? "\n  {" : ",\n  {");
            share_write(stream, recording, *share);
            if (events.count)
                hr_pmu_sum_write_json(stream, &events,
                                      &readings[share->use - recording->region_uses.items]);
            hr_output_text(stream, "}");
        }
        hr_output_text(stream, "]}");
    }
    hr_output_text(stream, "]");
    free(readings);
    hr_user_regions_free(&regions);
}

void hr_user_regions_write_json(hr_output *stream, const hr_profile *profile)
{
    const hr_recording *recording = profile->recording;
    number_write(stream, "paused_s", hr_paused_of(recording).wall_s);
    regions_write(stream, recording);
    hr_output_text(stream, ",\"region_misuses\":[");
    HR_EACH (misuse, recording->misuses) {
        hr_output_text(stream, misuse == recording->misuses.items ? "{\"name\":" : ",{\"name\":");
        hr_output_json_string(stream, misuse->name);
        string_write(stream, "kind", misuses[misuse->kind].key);
        number_write(stream, "count", (double)misuse->count);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

/* Marks the longest regions, each only after the one around it. For free(). */
static bool *rows_choose(hr_user_regions regions)
{
    bool *shown = hr_allocate(regions.count, sizeof *shown);
    for (size_t row = 0; row < MOST_ROWS && row < regions.count; row++) {
        const hr_user_region *best = NULL;
        HR_EACH (region, regions)
            if (!shown[region - regions.items] &&
                (region->parent == HR_NO_USER_REGION || shown[region->parent]) &&
                (!best || region->longest_s > best->longest_s))
                best = region;
        if (best)
            shown[best - regions.items] = true;
    }
    return shown;
}

/* Unlike samples, a region's clock resolves less than a millisecond. */
static hr_word time_word(double time_s)
{
    hr_word word = hr_word_seconds(time_s);
    if (time_s < 0.001)
        snprintf(word.text, sizeof word.text, "%.0f us", time_s * 1e6);
    return word;
}

static void table_print(FILE *out, hr_user_regions regions)
{
    static const char format[] = "%7s %8s %7s %8s %8s  %*s%s";
    bool *shown = rows_choose(regions);
    fprintf(out, format, "time", "GFLOP/s", "FLOP/B", "calls", "threads", 0, "", "region");
    if (regions.count > MOST_ROWS)
        fprintf(out, " (%d of %zu)", MOST_ROWS, regions.count);
    HR_EACH (region, regions) {
        if (!shown[region - regions.items])
            continue;
        char *name = hr_words_printable(region->name, NAME_COLUMNS);
        fputc('\n', out);
        fprintf(out, format, time_word(region->longest_s).text,
                hr_word_number(region->flops_per_s / 1e9).text,
                hr_word_number(region->bytes > 0 ? region->flops / region->bytes : NAN).text,
                hr_word_count(region->calls).text, hr_word_count((double)region->uses.count).text,
                2 * (int)region->depth, "", name);
        free(name);
    }
    fputc('\n', out);
    free(shown);
}

static void misuses_print(FILE *out, const hr_recording *recording)
{
    const size_t most = 2;
    for (size_t i = 0; i < recording->misuses.count && i < most; i++) {
        const hr_misuse *misuse = &recording->misuses.items[i];
        char *name = hr_words_printable(misuse->name, NAME_COLUMNS);
        fprintf(out, "%s \"%s\" %s", i ? ";" : "Region", name, misuses[misuse->kind].fault);
        if (misuse->count > 1)
            fprintf(out, " (%s times)", hr_word_count((double)misuse->count).text);
        free(name);
    }
    if (recording->misuses.count > most)
        fprintf(out, "; --json lists %zu more", recording->misuses.count - most);
    fputs(recording->misuses.count ? ".\n" : "", out);
}

char *hr_user_regions_summary(const hr_profile *profile)
{
    const hr_recording *recording = profile->recording;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    if (recording->pauses.count)
        fprintf(out,
                "The program paused recording for %s, which counts, samples and I/O leave out.\n",
                hr_word_seconds(hr_paused_of(recording).wall_s).text);
    hr_user_regions regions = hr_user_regions_find(recording);
    if (regions.count)
        table_print(out, regions);
    misuses_print(out, recording);
    fclose(out);
    hr_user_regions_free(&regions);
    return text;
}
