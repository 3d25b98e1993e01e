#include "map/view/report.h"

#include "base/words.h"
#include "output/json_members.h"

#include <math.h>
#include <stdlib.h>

enum { LABEL_COLUMNS = 20 };

hr_map_report hr_map_report_create(const hr_workflow *workflow, const hr_map_problem *problem,
                                   const hr_mapping *mapping)
{
    const hr_schedule *schedule = &mapping->schedule;
    hr_map_report report = {.workflow = workflow,
                            .problem = problem,
                            .mapping = mapping,
                            .order = hr_schedule_order(problem, schedule),
                            .is_critical = hr_schedule_critical(problem, schedule),
                            .lanes = hr_allocate(problem->lanes, sizeof *report.lanes)};
    for (uint32_t lane = 0, slot = 0; lane < problem->lanes; lane++) {
        uint32_t machine = problem->machine[lane];
        bool has_more = lane + 1 < problem->lanes && problem->machine[lane + 1] == machine;
        char *name = hr_words_printable(hr_workflow_name(workflow, HR_ENTRY_MACHINE, machine),
                                        LABEL_COLUMNS);
        report.lanes[lane].slot = slot;
        report.lanes[lane].label =
            slot || has_more ? hr_string_format("%s/%u", name, slot) : hr_string_copy(name);
        slot = has_more ? slot + 1 : 0;
        free(name);
    }
    for (uint32_t task = 0; task < problem->tasks; task++) {
        struct hr_lane_use *use = &report.lanes[schedule->lane[task]];
        report.used_lanes += use->tasks++ == 0;
        use->busy_s += hr_map_times(problem, task)[schedule->lane[task]];
    }
    return report;
}

void hr_map_report_free(hr_map_report *report)
{
    for (uint32_t lane = 0; lane < report->problem->lanes; lane++)
        free(report->lanes[lane].label);
    free(report->lanes);
    free(report->order);
    free(report->is_critical);
}

/* How far the makespan is above the bound, as a share of the bound. */
static double gap_of(const hr_map_report *report)
{
    const hr_mapping *mapping = report->mapping;
    return mapping->optimal ? 0 : mapping->schedule.makespan_s / mapping->lower_bound_s - 1;
}

double hr_map_report_gain(const hr_map_report *report)
{
    double single_s = report->mapping->single_machine_s,
           makespan_s = report->mapping->schedule.makespan_s;
    return single_s == makespan_s ? 1 : single_s / makespan_s;
}

char *hr_map_report_verdict(const hr_map_report *report)
{
    const hr_mapping *mapping = report->mapping;
    if (mapping->optimal)
        return hr_string_copy("This is optimal: no schedule is shorter.");
    char *gap = mapping->lower_bound_s > 0
                    ? hr_string_format("at most %.1f%% above it", ceil(1000 * gap_of(report)) / 10)
                    : hr_string_copy("the gap is unknown");
    char *text = hr_string_format(
        "Not proved optimal. The lower bound is %s, and this is %s.%s",
        hr_word_fine_seconds(mapping->lower_bound_s).text, gap,
        mapping->method == HR_MAP_HEFT ? "" : " A longer --time-limit may narrow that.");
    free(gap);
    return text;
}

char *hr_map_report_comparison(const hr_map_report *report)
{
    const hr_mapping *mapping = report->mapping;
    char *heft = mapping->method == HR_MAP_HEFT
                     ? hr_string_copy("")
                     : hr_string_format(" A greedy schedule (HEFT) takes %s.",
                                        hr_word_fine_seconds(mapping->heft_s).text);
    char *text;
    if (mapping->single_machine == HR_MAP_NONE) {
        text = hr_string_format("No single machine can run every task.%s", heft);
    } else {
        char *name = hr_words_printable(
            hr_workflow_name(report->workflow, HR_ENTRY_MACHINE, mapping->single_machine),
            LABEL_COLUMNS);
        text = hr_string_format("The gain over the best single machine (%s, %s) is %.2fx.%s", name,
                                hr_word_fine_seconds(mapping->single_machine_s).text,
                                hr_map_report_gain(report), heft);
        free(name);
    }
    free(heft);
    return text;
}

/* Six figures cannot tell apart the starts in a long schedule. */
static void precise_write(hr_output *out, const char *key, double value)
{
    char text[32] = "null";
    if (isfinite(value))
        snprintf(text, sizeof text, "%.15g", value);
    key_write(out, key);
    hr_output_text(out, text);
}

static const char *machine_of(const hr_map_report *report, uint32_t task)
{
    return hr_workflow_name(report->workflow, HR_ENTRY_MACHINE,
                            report->problem->machine[report->mapping->schedule.lane[task]]);
}

static void tasks_write(hr_output *out, const hr_map_report *report)
{
    const hr_schedule *schedule = &report->mapping->schedule;
    hr_output_text(out, ",\n\"placement\":{");
    for (uint32_t task = 0; task < report->problem->tasks; task++) {
        hr_output_text(out, task ? "," : "");
        hr_output_json_string(out, hr_workflow_name(report->workflow, HR_ENTRY_TASK, task));
        hr_output_text(out, ":");
        hr_output_json_string(out, machine_of(report, task));
    }
    hr_output_text(out, "},\n\"schedule\":[");
    for (uint32_t i = 0; i < report->problem->tasks; i++) {
        uint32_t task = report->order[i];
        hr_output_text(out, i ? ",\n{\"task\":" : "\n{\"task\":");
        hr_output_json_string(out, hr_workflow_name(report->workflow, HR_ENTRY_TASK, task));
        string_write(out, "machine", machine_of(report, task));
        number_write(out, "slot", report->lanes[schedule->lane[task]].slot);
        precise_write(out, "start_s", schedule->start_s[task]);
        precise_write(out, "end_s", hr_schedule_end_s(report->problem, schedule, task));
        flag_write(out, "critical", report->is_critical[task]);
        hr_output_text(out, "}");
    }
    hr_output_text(out, "]");
}

void hr_map_json_write(FILE *file, const hr_map_report *report)
{
    const hr_mapping *mapping = report->mapping;
    hr_output stream = {.out = file}, *out = &stream;
    hr_output_text(out, "{\"format\":1");
    flag_write(out, "optimal", mapping->optimal);
    precise_write(out, "makespan_s", mapping->schedule.makespan_s);
    precise_write(out, "lower_bound_s", mapping->lower_bound_s);
    number_write(out, "gap", gap_of(report));
    precise_write(out, "heft_s", mapping->heft_s);
    string_write(
        out, "single_machine",
        mapping->single_machine == HR_MAP_NONE
            ? NULL
            : hr_workflow_name(report->workflow, HR_ENTRY_MACHINE, mapping->single_machine));
    precise_write(out, "single_machine_s", mapping->single_machine_s);
    number_write(out, "gain", hr_map_report_gain(report));
    string_write(out, "method", hr_map_method_names[mapping->method]);
    number_write(out, "search_s", mapping->search_s);
    number_write(out, "nodes", (double)mapping->nodes);
    number_write(out, "sweeps", (double)mapping->sweeps);
    strings_write(out, "notes", report->workflow->notes.items, report->workflow->notes.count);
    tasks_write(out, report);
    hr_output_text(out, "}\n");
    hr_output_flush(out);
}
