#include "map/view/report.h"
#include "output/prose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TASKS = 24, MOST_LANES = 24, MOST_NOTES = 4, NAME_COLUMNS = 32, CHART_COLUMNS = 60 };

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
                 hr_workflow_label(report->workflow, task));
    }
    hr_word end = hr_word_fine_seconds(schedule->makespan_s);
    char *axis =
        hr_string_format("0%*s%s", CHART_COLUMNS - 1 - hr_characters(end.text), "", end.text);
    fputc('\n', out);
    hr_sheet sheet = hr_sheet_text(out);
    for (uint32_t lane = 0; lane < problem->lanes && (all || sheet.rows < MOST_LANES); lane++) {
        const struct hr_lane_use *use = &report->lanes[lane];
        if (!use->tasks)
            continue;
        hr_sheet_row(&sheet);
        HR_CELL_TEXT(&sheet, use->label, NULL, "machine");
        HR_CELL(&sheet, use->tasks, NULL, "tasks");
        HR_CELL(&sheet, use->busy_s / schedule->makespan_s, NULL, "busy", hr_word_percent);
        HR_CELL_TAKE(&sheet, hr_string_format("%.*s", CHART_COLUMNS, rows[lane]), NULL, axis);
    }
    hr_sheet_close(&sheet);
    free(axis);
    if (!all && report->used_lanes > MOST_LANES)
        fprintf(out, "  and %u more\n", report->used_lanes - MOST_LANES);
    free(rows);
}

void hr_map_text_write(FILE *out, const hr_map_report *report, bool all)
{
    const hr_map_problem *problem = report->problem;
    size_t machines = report->workflow->entries[HR_ENTRY_MACHINE].count;
    fprintf(out, "%s      %s, %s: all done in %s (modelled)\n\n",
            hr_label_of(report->workflow->path, NAME_COLUMNS).text,
            hr_word_plural(problem->tasks, "task").text,
            hr_word_plural((int64_t)machines, "machine").text,
            hr_word_fine_seconds(report->mapping->schedule.makespan_s).text);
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
    if (all || problem->tasks <= MOST_TASKS) {
        fputc('\n', out);
        hr_map_tasks_write(hr_sheet_text(out), report);
    }
    if (report->mapping->schedule.makespan_s > 1e-300)
        chart_print(out, report, all);
    if (!all && problem->tasks > MOST_TASKS)
        fputs("\n  --all, --json and --html give each task's machine and start.\n", out);
}
