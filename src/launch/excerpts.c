#include "launch/excerpts.h"

#include "base/sort.h"
#include "launch/symbols/source_file.h"
#include "recording/line_costs.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HOT_LINES = 120,
    CONTEXT_LINES = 8, /* on either side of a hot line */
    MOST_LINE_BYTES = 240,
};

/* A line is hot from this share of the user time, and with more than a chance sample. */
static const double hot_share = 0.002, hot_hits = 2;

/* Leaves the hot lines only, in their order. */
static void hot_lines_keep(hr_line_costs *costs, const hr_recording *recording)
{
    double least_s = 0;
    HR_EACH (sample, recording->samples)
        least_s += sample->kind <= HR_TIME_NATIVE ? hot_share * (double)sample->time_ns / 1e9 : 0;
    if (costs->count > MOST_HOT_LINES) {
        double *times_s = hr_allocate(costs->count, sizeof *times_s);
        for (size_t i = 0; i < costs->count; i++)
            times_s[i] = costs->items[i].time_s;
        HR_SORT_ITEMS(time_s, times_s, costs->count, hr_sort_falling(*time_s));
        least_s = times_s[MOST_HOT_LINES - 1] > least_s ? times_s[MOST_HOT_LINES - 1] : least_s;
        free(times_s);
    }
    size_t kept = 0;
    HR_EACH (cost, *costs)
        if (cost->time_s >= least_s && cost->hits >= hot_hits && kept < MOST_HOT_LINES)
            costs->items[kept++] = *cost;
    costs->count = kept;
}

/* A walk down a file's lines. */
typedef struct {
    const char *at, *end;
    uint64_t line; /* the one that starts at `at` */
} reader;

/* Moves on to the start of line `to`. Returns the lines passed, for free(), if they are wanted. */
static char *lines_pass(reader *self, uint64_t to, bool wanted)
{
    HR_ARRAY(char) text = {0};
    for (; self->line < to && self->at < self->end; self->line++) {
        const char *newline = memchr(self->at, '\n', (size_t)(self->end - self->at));
        size_t length = (size_t)((newline ? newline : self->end) - self->at);
        length -= length && self->at[length - 1] == '\r';
        length = length < MOST_LINE_BYTES ? length : MOST_LINE_BYTES;
        if (wanted && length)
            HR_APPEND(text, self->at, length);
        if (wanted)
            HR_PUSH(text, '\n');
        self->at = newline ? newline + 1 : self->end;
    }
    if (text.count)
        HR_PUSH(text, '\0');
    return text.items;
}

/* For the hot lines of one file, from `hot` up to `end`. */
static void file_excerpts_add(hr_recording *recording, const hr_line_cost *hot,
                              const hr_line_cost *end)
{
    hr_mapped_source file;
    if (!hr_source_file_map(hot->file, recording->modules.items[hot->module].path, &file))
        return;
    const char *start = (const char *)file.text.bytes;
    reader text = {start, start + file.text.size, 1};
    for (; hot < end; hot++) {
        uint32_t first = hot->line > CONTEXT_LINES ? hot->line - CONTEXT_LINES : 1;
        while (hot + 1 < end && hot[1].line - hot->line <= 2 * CONTEXT_LINES + 1)
            hot++;
        free(lines_pass(&text, first, false));
        char *lines = lines_pass(&text, (uint64_t)hot->line + CONTEXT_LINES + 1, true);
        if (lines)
            HR_PUSH(recording->excerpts,
                    (hr_excerpt){hr_string_copy(hot->file), lines, first, file.newer});
    }
    hr_file_unmap(&file.text);
}

void hr_excerpts_add(hr_recording *recording)
{
    if (getenv(HR_ENV_NO_SOURCE))
        return;
    hr_line_costs hot = hr_line_costs_sampled(recording);
    hot_lines_keep(&hot, recording);
    for (size_t first = 0, end = 0; first < hot.count; first = end) {
        while (end < hot.count && strcmp(hot.items[end].file, hot.items[first].file) == 0)
            end++;
        file_excerpts_add(recording, hot.items + first, hot.items + end);
    }
    free(hot.items);
}
