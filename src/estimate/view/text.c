/* One screen: the counts, the machines, the routines and loops that take the time, the guesses. */
#include "base/sort.h"
#include "base/words.h"
#include "estimate/view/report.h"
#include "output/prose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_PARTS = 3, NAME_COLUMNS = 26 };

static const double slow_bytes_per_s = 1e8;

typedef struct {
    double weight;
    const hr_cost_routine *routine;
    const hr_cost_loop *loop;
    const hr_cost_guess *guess;
} row;

typedef HR_ARRAY(row) rows;

static uint64_t row_key(const void *item, int level)
{
    (void)level;
    return hr_sort_falling(fmax(((const row *)item)->weight, 0));
}

static void text_print(FILE *out, int width, const char *text, size_t columns)
{
    char *printable = hr_words_printable(text, columns);
    fprintf(out, "%-*s", HR_PADDED(width, printable));
    free(printable);
}

static void place_print(FILE *out, const char *routine, const char *file, int line)
{

    text_print(out, 0, routine, NAME_COLUMNS);
    fputs("  ", out);
    text_print(out, 0, basename(file), NAME_COLUMNS);
    fprintf(out, ":%d", line);
}

static void rest_print(FILE *out, size_t count, size_t shown)
{
    if (count > shown)
        fprintf(out, "  and %zu more; --top N shows N, and --json all\n", count - shown);
}

static void heading_print(FILE *out, const hr_cost *cost)
{
    static const char *const titles[HR_COUNTS] = {"add",     "subtract",   "multiply", "divide",
                                                  "library", "references", "I/O",      "messages"};
    size_t roots = 0;
    const char *name = "";
    HR_EACH (routine, cost->routines)
        if (routine->is_root && !roots++)
            name = routine->name;
    text_print(out, 0, name, NAME_COLUMNS);
    if (roots > 1)
        fprintf(out, " and %zu more that nothing calls, once each", roots - 1);
    fprintf(out, ":  %s, estimated from the source\n\n",
            hr_word_si(hr_cost_flops(&cost->total), "FLOP").text);
    double counts[HR_COUNTS];
    hr_cost_counts(&cost->total, counts);
    for (int i = 0; i < HR_COUNTS; i++)
        fprintf(out, "%11s%s", titles[i], i + 1 < HR_COUNTS ? "" : "\n");
    for (int i = 0; i < HR_COUNTS; i++)
        fprintf(out, "%11s",
                (i < HR_COUNTS - 2 ? hr_word_fine_count : hr_word_fine_bytes)(counts[i]).text);
    fputc('\n', out);
}

static const char *part_title(hr_timing timing, size_t part)
{
    static const char *const limits[HR_LIMITS] = {
        "arithmetic",    "divides and roots", "dependent chains", "loads and instructions",
        "maths library", "L2 traffic",        "L3 traffic",       "memory traffic",
        "I/O",           "messages"};
    static const char *const units[HR_UNITS] = {"additions",         "subtractions",
                                                "multiplications",   "divisions",
                                                "memory references", [HR_UNIT_IO_BYTE] = "I/O",
                                                "messages"};
    return timing == HR_TIMING_OVERLAP ? limits[part]
           : units[part]               ? units[part]
                                       : hr_unit_names[part];
}

/* The largest that is not yet taken, which it takes. */
static size_t largest_take(double parts[HR_UNITS], double *value)
{
    size_t largest = 0;
    for (size_t i = 0; i < HR_UNITS; i++)
        largest = parts[i] > parts[largest] ? i : largest;
    *value = parts[largest];
    parts[largest] = 0;
    return largest;
}

static const char *machine_title(const hr_cost_report *report, size_t number)
{
    const char *name = hr_cost_machine_name(report, number);
    for (size_t i = 0; i < report->cost->machines.count; i++)
        if (i != number && report->labels[number] && !strcmp(name, hr_cost_machine_name(report, i)))
            return report->labels[number];
    return name;
}

static void machine_print(FILE *out, const hr_cost_report *report, size_t number, double best_s)
{
    const hr_cost_machine *timed = &report->cost->machines.items[number];
    fprintf(out, "%*s", HR_PADDED(11, hr_word_fine_seconds(timed->time_s).text));
    if (report->cost->machines.count > 1)
        fprintf(out, "%8sx", hr_word_plain(best_s > 0 ? timed->time_s / best_s : 1).text);
    fputs("  ", out);
    text_print(out, NAME_COLUMNS - 4, machine_title(report, number), NAME_COLUMNS - 4);
    double parts_s[HR_UNITS], part_s;
    memcpy(parts_s, timed->parts_s, sizeof parts_s);
    for (int i = 0; i < SHOWN_PARTS; i++) {
        size_t part = largest_take(parts_s, &part_s);
        if (part_s > 0.05 * timed->time_s)
            fprintf(out, "%s%s %s", i ? ", " : "  ", part_title(timed->timing, part),
                    hr_word_percent(part_s / timed->time_s).text);
    }
    fputc('\n', out);
}

static void sentence_print(FILE *out, char *sentence)
{
    hr_paragraph_print(out, 2, sentence);
    free(sentence);
}

static void decision_print(FILE *out, const hr_cost_report *report, const size_t *order)
{
    const hr_cost_machine *best = &report->cost->machines.items[order[0]],
                          *next = &report->cost->machines.items[order[1]];
    double gains_s[HR_UNITS], gain_s, lead_s = next->time_s - best->time_s;
    for (size_t i = 0; i < HR_UNITS; i++)
        gains_s[i] = next->parts_s[i] - best->parts_s[i];
    size_t part = largest_take(gains_s, &gain_s);
    if (best->timing == next->timing && lead_s > 0)
        sentence_print(
            out, hr_string_format("%s leads %s by %s. What decides it is %s, where it gains %s.",
                                  machine_title(report, order[0]), machine_title(report, order[1]),
                                  hr_word_fine_seconds(lead_s).text, part_title(best->timing, part),
                                  hr_word_fine_seconds(gain_s).text));
}

static void machines_print(FILE *out, const hr_cost_report *report, const size_t *order)
{
    const hr_cost *cost = report->cost;
    fprintf(out, "\n%11s%s  %-*s  %s\n", "time", cost->machines.count > 1 ? "  to best" : "",
            NAME_COLUMNS - 4, "on one core of", "most of it");
    bool has_timing[HR_TIMING_OVERLAP + 1] = {0};
    for (size_t i = 0; i < cost->machines.count; i++) {
        machine_print(out, report, order[i], cost->machines.items[order[0]].time_s);
        has_timing[cost->machines.items[i].timing] = true;
    }
    if (cost->machines.count > 1)
        decision_print(out, report, order);
    if (has_timing[HR_TIMING_SUM] && has_timing[HR_TIMING_OVERLAP])
        fputs(
            "  Files with no roofs get a plain sum of unit times; the others overlap their work.\n",
            out);
    for (hr_unit unit = 0; unit < HR_UNITS; unit++) {
        size_t lacking = 0, last = 0;
        for (size_t i = 0; i < cost->machines.count; i++)
            last = cost->machines.items[i].is_missing[unit] && ++lacking ? i : last;
        /* A few lines of output are not worth a remark. */
        double slow_s =
            unit >= HR_UNIT_IO_BYTE ? cost->total.of[unit] / slow_bytes_per_s : INFINITY;
        if (lacking && (cost->machines.items[last].timing == HR_TIMING_SUM ||
                        slow_s > 0.01 * cost->machines.items[last].time_s))
            sentence_print(out,
                           hr_string_format("Left out for %s%s: the unit time \"%s\" (%s of them), "
                                            "which `headroom machine --full` measures.",
                                            machine_title(report, last),
                                            lacking > 1 ? " and others" : "", hr_unit_names[unit],
                                            hr_word_fine_count(cost->total.of[unit]).text));
    }
}

static void figures_print(FILE *out, const hr_cost_figures *figures, double times, size_t machine)
{
    hr_word time = hr_word_fine_seconds(times * figures->times_s[machine]);
    hr_word footprint = hr_word_fine_bytes(figures->footprint_bytes);
    fprintf(out, "%*s%9s%8s%*s", HR_PADDED(11, time.text),
            hr_word_fine_count(times * hr_cost_flops(&figures->work)).text,
            hr_word_number(hr_cost_intensity(&figures->work)).text, HR_PADDED(11, footprint.text));
}

static void routines_print(FILE *out, const hr_cost_report *report, size_t machine)
{
    rows all = {0};
    HR_EACH (routine, report->cost->routines)
        if (routine->calls > 0)
            HR_PUSH(all,
                    (row){routine->calls * routine->figures.times_s[machine], .routine = routine});
    HR_SORT(all, row_key, 1);
    size_t shown = all.count > 1 ? report->top : 0;
    if (shown)
        fputs("\n       time    FLOPs  FLOP/B  footprint    calls  routine, with what it calls\n",
              out);
    for (const row *at = all.items; at && at < all.items + all.count && at < all.items + shown;
         at++) {
        figures_print(out, &at->routine->figures, at->routine->calls, machine);
        fprintf(out, "%9s  ", hr_word_fine_count(at->routine->calls).text);
        place_print(out, at->routine->name, at->routine->file, at->routine->line);
        fputc('\n', out);
    }
    rest_print(out, shown ? all.count : 0, shown);
    free(all.items);
}

static uint64_t loop_key(const void *item, int level)
{
    const row *self = item;
    return level ? (uintptr_t)self->loop : (uintptr_t)self->routine;
}

/* The costliest, in the source's order, so that their nesting shows. What a driver costs
 * shows in the routines. */
static void loops_print(FILE *out, const hr_cost_report *report, size_t machine)
{
    rows all = {0};
    HR_EACH (routine, report->cost->routines)
        HR_EACH (loop, routine->loops)
            if (routine->calls * loop->entries > 0 && !loop->is_driver)
                HR_PUSH(all, (row){routine->calls * loop->entries * loop->figures.times_s[machine],
                                   routine, .loop = loop});
    HR_SORT(all, row_key, 1);
    size_t count = all.count;
    all.count = count < report->top ? count : report->top;
    HR_SORT(all, loop_key, 2);
    if (count)
        fputs("\n       time    FLOPs  FLOP/B  footprint    trips  loop, with what is in it\n",
              out);
    HR_EACH (at, all) {
        const hr_cost_loop *loop = at->loop;
        figures_print(out, &loop->figures, at->routine->calls * loop->entries, machine);
        fprintf(out, "%9s%c %*s",
                (loop->trips < 1e4 && loop->trips != floor(loop->trips)
                     ? hr_word_plain
                     : hr_word_fine_count)(loop->trips)
                    .text,
                loop->is_guess ? '?' : ' ', loop->depth - 1, "");
        place_print(out, at->routine->name, loop->file, loop->line);
        if (loop->formula && loop->formula[strspn(loop->formula, "-0123456789")]) {
            fputs("  ", out);
            text_print(out, 0, loop->formula, NAME_COLUMNS);
        }
        fputc('\n', out);
    }
    rest_print(out, count, report->top);
    free(all.items);
}

static void guess_print(FILE *out, const row *at)
{
    char *sentence = hr_cost_guess_sentence(at->guess);
    fputs("    ", out);
    place_print(out, at->routine->name, at->guess->file, at->guess->line);
    fputs("  ", out);
    text_print(out, 0, sentence, 2 * (size_t)NAME_COLUMNS + 10);
    HR_EACH (name, at->guess->open) {
        fputs(name == at->guess->open.items ? "; --set " : " --set ", out);
        text_print(out, 0, *name, NAME_COLUMNS);
        fputs("=...", out);
    }
    fputc('\n', out);
    free(sentence);
}

/* A guess about a loop weighs as much as the loop; any other, less than its routine's loops do. */
static void guesses_print(FILE *out, const hr_cost_report *report, size_t machine)
{
    rows all = {0};
    HR_EACH (guess, report->cost->guesses) {
        const hr_cost_routine *routine = &report->cost->routines.items[guess->routine];
        double time_s =
            routine->figures.times_s[machine] * (guess->kind == HR_GUESS_RECURSION ? 1 : 1e-3);
        HR_EACH (loop, routine->loops)
            if (guess->kind <= HR_GUESS_TRIPS && loop->line == guess->line && loop->is_guess)
                time_s = fmax(time_s, loop->entries * loop->figures.times_s[machine]);
        if (routine->calls > 0)
            HR_PUSH(all, (row){routine->calls * time_s, routine, .guess = guess});
    }
    HR_SORT(all, row_key, 1);
    fputs(all.count ? "\n  Guesses, the weightiest first:\n"
                    : "\n  The source fixes every count; nothing is guessed.\n",
          out);
    for (size_t i = 0; i < all.count && i < report->top; i++)
        guess_print(out, &all.items[i]);
    rest_print(out, all.count, report->top);
    free(all.items);
}

void hr_cost_write_text(FILE *out, const hr_cost_report *report)
{
    size_t *order = hr_cost_ranking(report->cost);
    heading_print(out, report->cost);
    machines_print(out, report, order);
    routines_print(out, report, order[0]);
    loops_print(out, report, order[0]);
    guesses_print(out, report, order[0]);
    free(order);
}
