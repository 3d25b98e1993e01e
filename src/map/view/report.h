/* The answer of `headroom map` for a file of tasks. */
#ifndef HR_MAP_VIEW_REPORT_H
#define HR_MAP_VIEW_REPORT_H

#include "map/workflow/workflow.h"
#include "output/sheet.h"

typedef struct {
    const hr_workflow *workflow;
    const hr_map_problem *problem;
    const hr_mapping *mapping;
    uint32_t *order; /* by start */
    bool *is_critical;
    struct hr_lane_use {
        char *label; /* printable */
        uint32_t slot, tasks;
        double busy_s;
    } * lanes;
    uint32_t used_lanes;
} hr_map_report;

/* It borrows all three. */
hr_map_report hr_map_report_create(const hr_workflow *workflow, const hr_map_problem *problem,
                                   const hr_mapping *mapping);
void hr_map_report_free(hr_map_report *report);

/* The best single machine's time over the makespan, or NAN. */
double hr_map_report_gain(const hr_map_report *report);

/* Printable sentences, for free(). */
char *hr_map_report_verdict(const hr_map_report *report);
char *hr_map_report_comparison(const hr_map_report *report);

/* Each task's machine and times, by start. */
void hr_map_tasks_write(hr_sheet sheet, const hr_map_report *report);

/* One screen, unless `all` asks for every task and lane. */
void hr_map_text_write(FILE *out, const hr_map_report *report, bool all);
void hr_map_json_write(FILE *file, const hr_map_report *report);
void hr_map_html_write(FILE *file, const hr_map_report *report);

#endif
