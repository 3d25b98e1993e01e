#include "base/words.h"
#include "map/view/report.h"
#include "output/prose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TASKS = 24, MOST_LANES = 24, MOST_NOTES = 4, NAME_COLUMNS = 32, CHART_COLUMNS = 60 };

static int label_columns(const hr_map_report *report)
{
    int columns = hr_characters("machine");
    for (uint32_t lane = 0; lane < report->problem->lanes; lane++)
        if (report->lanes[lane].tasks)
            columns = (int)fmax(columns, hr_characters(report->lanes[lane].label));
    return columns;
}

static void placement_print(FILE *out, const hr_map_report *report)
{
    const hr_schedule *schedule = &report->mapping->schedule;
    int columns = label_columns(report);
    fprintf(out, "\n  %9s  %9s  %-*s    task (* sets the end)\n", "start", "end", columns,
            "machine");
    for (uint32_t i = 0; i < report->problem->tasks; i++) {
        uint32_t task = report->order[i];
        char *name = hr_words_printable(hr_workflow_name(report->workflow, HR_ENTRY_TASK, task),
                                        NAME_COLUMNS);
        hr_word start = hr_word_fine_seconds(schedule->start_s[task]);
        hr_word end = hr_word_fine_seconds(hr_schedule_end_s(report->problem, schedule, task));
        fprintf(out, "  %*s  %*s  %-*s", HR_PADDED(9, start.text), HR_PADDED(9, end.text),
                HR_PADDED(columns, report->lanes[schedule->lane[task]].label));
        fprintf(out, "  %c %s\n", report->is_critical[task] ? '*' : ' ', name);
        free(name);
    }
}

/* A task is its name in brackets. A name that is cut ends in ~, lest t143 read as t1. A column is a
 * byte, so the cut also comes at the first character that is not ASCII. */
static void bar_draw(char *cells, int count, const char *name)
{
    memset(cells, count < 3 ? '#' : '=', (size_t)count);
    if (count < 3)
        return;
    cells[0] = '[';
    cells[count - 1] = ']';
    int length = 0;
    while (length < count - 2 && name[length] >= ' ' && name[length] <= '~')
        length++;
    if (name[length] && length < 4)
        return;
    memcpy(cells + 1, name, (size_t)length);
    if (name[length])
        cells[length] = '~';
}

static void chart_print(FILE *out, const hr_map_report *report, bool all)
{
    const hr_map_problem *problem = report->problem;
    const hr_schedule *schedule = &report->mapping->schedule;
    char(*rows)[CHART_COLUMNS] = hr_allocate(problem->lanes, sizeof *rows);
    memset(rows, '.', problem->lanes * sizeof *rows);
    double scale = CHART_COLUMNS / schedule->makespan_s;
    for (uint32_t task = 0; task < problem->tasks; task++) {
        int from = (int)lround(schedule->start_s[task] * scale);
        int to = (int)lround(hr_schedule_end_s(problem, schedule, task) * scale);
        bar_draw(rows[schedule->lane[task]] + from, to - from,
                 hr_workflow_name(report->workflow, HR_ENTRY_TASK, task));
    }
    int columns = label_columns(report);
    fprintf(out, "\n  %-*s  tasks  busy  0%*s\n", columns, "machine",
            HR_PADDED(CHART_COLUMNS - 1, hr_word_fine_seconds(schedule->makespan_s).text));
    for (uint32_t lane = 0, shown = 0; lane < problem->lanes; lane++) {
        const struct hr_lane_use *use = &report->lanes[lane];
        if (!use->tasks || (!all && shown++ >= MOST_LANES))
            continue;
        fprintf(out, "  %-*s  %5u  %4s  %.*s\n", HR_PADDED(columns, use->label), use->tasks,
                hr_word_percent(use->busy_s / schedule->makespan_s).text, CHART_COLUMNS,
                rows[lane]);
    }
    if (!all && report->used_lanes > MOST_LANES)
        fprintf(out, "  and %u more\n", report->used_lanes - MOST_LANES);
    free(rows);
}

void hr_map_text_write(FILE *out, const hr_map_report *report, bool all)
{
    const hr_map_problem *problem = report->problem;
    size_t machines = report->workflow->entries[HR_ENTRY_MACHINE].count;
    char *path = hr_words_printable(report->workflow->path, NAME_COLUMNS);
    fprintf(out, "%s      %u task%s, %zu machine%s: all done in %s (modelled)\n\n", path,
            problem->tasks, problem->tasks == 1 ? "" : "s", machines, machines == 1 ? "" : "s",
            hr_word_fine_seconds(report->mapping->schedule.makespan_s).text);
    free(path);
    char *sentences[] = {hr_map_report_verdict(report), hr_map_report_comparison(report)};
    for (size_t i = 0; i < HR_LENGTH(sentences); i++) {
        hr_paragraph_print(out, 2, sentences[i]);
        free(sentences[i]);
    }
    for (size_t i = 0; i < report->workflow->notes.count && (all || i < MOST_NOTES); i++)
        hr_paragraph_print(out, 2, report->workflow->notes.items[i]);
    if (!all && report->workflow->notes.count > MOST_NOTES)
        fprintf(out, "  --all has %zu more such notes.\n",
                report->workflow->notes.count - MOST_NOTES);
    if (all || problem->tasks <= MOST_TASKS)
        placement_print(out, report);
    if (report->mapping->schedule.makespan_s > 1e-300)
        chart_print(out, report, all);
    if (!all && problem->tasks > MOST_TASKS)
        fputs("\n  --all, --json and --html give each task's machine and start.\n", out);
}
