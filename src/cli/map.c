#include "base/file.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "map/files/tasks_file.h"
#include "map/run/rank_plan.h"
#include "map/run/workflow_costs.h"
#include "map/view/ranks.h"
#include "map/view/report.h"
#include "platform/module.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    OPTION_JSON = 256,
    OPTION_METHOD,
    OPTION_LIMIT,
    OPTION_ALL,
    OPTION_HTML,
    OPTION_HOSTS, /* from here on, for a recording */
    OPTION_TOPOLOGY,
    OPTION_RANKFILE,
    OPTION_LAUNCHER
};

static const struct argp_option options[] = {
    {"json", OPTION_JSON, NULL, 0, "The whole answer, as JSON", 0},
    {NULL, 0, NULL, 0, "For a file of tasks:", 1},
    {"method", OPTION_METHOD, "NAME", 0,
     "auto (the default: all three), exact (branch and bound), local (local search) or heft "
     "(greedy)",
     0},
    {"time-limit", OPTION_LIMIT, "TIME", 0,
     "Search for 90 (seconds), 5m or 2h (default: 1 s, and 1 more for each 50,000 tasks)", 0},
    {"all", OPTION_ALL, NULL, 0, "List every task and machine, however many", 0},
    {"html", OPTION_HTML, "FILE", 0, "Also write a page with the Gantt chart", 0},
    {NULL, 0, NULL, 0, "For the recording of an MPI run:", 2},
    {"hosts", OPTION_HOSTS, "HOSTS", 0,
     "A list such as a:32,b:32, or a host file (default: as recorded)", 0},
    {"topology", OPTION_TOPOLOGY, "NODE", 0,
     "One host, as lstopo's XML file or like \"package:2 core:16\"", 0},
    {"rankfile", OPTION_RANKFILE, "FILE", 0, "Write the placement for the launcher", 0},
    {"launcher", OPTION_LAUNCHER, "NAME", 0, "openmpi (default), mpich or slurm", 0},
    {0},
};

typedef struct {
    const char *path, *page, *hosts, *topology, *rank_file;
    bool json, all, is_recording;
    bool has_task_option, has_rank_option;
    hr_map_method method;
    hr_launcher launcher;
    double limit_s; /* NAN for the default */
} request;

static void request_check(request *asked, struct argp_state *state)
{
    struct stat status;
    if (!asked->path) {
        argp_error(state, "give a file of tasks, or the folder that `headroom run` wrote");
    } else if (stat(asked->path, &status) == 0) {
        asked->is_recording = S_ISDIR(status.st_mode);
        if (asked->is_recording && asked->has_task_option)
            argp_error(state, "--method, --time-limit, --all and --html are for a file of tasks");
        if (!asked->is_recording && asked->has_rank_option)
            argp_error(state, "--hosts, --topology, --rankfile and --launcher are for a recording");
    }
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    asked->has_task_option |= key >= OPTION_METHOD && key < OPTION_HOSTS;
    asked->has_rank_option |= key >= OPTION_HOSTS && key <= OPTION_LAUNCHER;
    switch (key) {
    case OPTION_JSON:
        asked->json = true;
        return 0;
    case OPTION_METHOD:
        asked->method =
            hr_cli_choice(argument, "--method", hr_map_method_names, HR_MAP_METHODS, state);
        return 0;
    case OPTION_LIMIT:
        asked->limit_s = hr_cli_duration_s(argument, "--time-limit", true, state);
        return 0;
    case OPTION_ALL:
        asked->all = true;
        return 0;
    case OPTION_HTML:
        asked->page = argument;
        return 0;
    case OPTION_HOSTS:
        asked->hosts = argument;
        return 0;
    case OPTION_TOPOLOGY:
        asked->topology = argument;
        return 0;
    case OPTION_RANKFILE:
        asked->rank_file = argument;
        return 0;
    case OPTION_LAUNCHER:
        asked->launcher =
            hr_cli_choice(argument, "--launcher", hr_launcher_names, HR_LAUNCHERS, state);
        return 0;
    case ARGP_KEY_ARG:
        if (asked->path)
            argp_error(state, "give one file of tasks, or one recording");
        asked->path = argument;
        return 0;
    case ARGP_KEY_END:
        request_check(asked, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .args_doc = "TASKS\nDIR",
    .doc =
        "Which task goes where? Schedules tasks, given in JSON or Graphviz DOT, on unlike "
        "machines. Given a recording, it places the MPI ranks on hosts and cores.\v"
        "Example:  headroom map tasks.json --html gantt.html\n"
        "          headroom map solver.headroom --hosts a:32,b:32 --rankfile ranks\n\n"
        "A file of tasks, where \"after\" has the bytes from each predecessor:\n"
        "  {\"machines\": [\"a\", \"b\"],\n"
        "   \"links\": [{\"between\": [\"a\", \"b\"], \"latency_s\": 0.001, \"bytes_per_s\": "
        "1e9}],\n"
        "   \"tasks\": [{\"name\": \"mesh\", \"time_s\": {\"a\": 4, \"b\": 9}},\n"
        "             {\"name\": \"solve\", \"time_s\": {\"b\": 2}, \"after\": {\"mesh\": 5e8}}]}"};

static bool mapping_write(const request *asked, const hr_map_report *report, hr_error *error)
{
    if (asked->json)
        hr_map_json_write(stdout, report);
    else
        hr_map_text_write(stdout, report, asked->all);
    hr_draft page;
    if (!asked->page || !hr_draft_open(&page, asked->page, error))
        return !asked->page;
    hr_map_html_write(page.out, report);
    return hr_draft_keep(&page, error);
}

static bool dot_read(const char *text, const char *end, hr_workflow *workflow, hr_error *error)
{
    hr_tasks_reader *read = (hr_tasks_reader *)hr_module_load("cgraph", "hr_tasks_dot_read", error);
    return read && read(text, end, workflow, error);
}

static bool tasks_map(const request *asked, hr_error *error)
{
    hr_workflow workflow;
    hr_map_problem problem = {0};
    bool ok = hr_tasks_file_read(asked->path, dot_read, &workflow, error) &&
              hr_workflow_complete(&workflow, error) &&
              hr_workflow_problem(&workflow, &problem, error);
    if (ok) {
        double limit_s = isnan(asked->limit_s) ? 1 + problem.tasks / 50000.0 : asked->limit_s;
        hr_mapping mapping = hr_map_solve(&problem, asked->method, limit_s);
        hr_map_report report = hr_map_report_create(&workflow, &problem, &mapping);
        ok = mapping_write(asked, &report, error);
        hr_map_report_free(&report);
        hr_mapping_free(&mapping);
    }
    hr_map_problem_free(&problem);
    hr_workflow_free(&workflow);
    return ok;
}

static bool rank_file_write(const request *asked, const hr_rank_plan *plan, hr_error *error)
{
    hr_draft draft;
    if (!hr_draft_open(&draft, asked->rank_file, error))
        return false;
    hr_rank_file_write(draft.out, plan, asked->launcher);
    return hr_draft_keep(&draft, error);
}

static bool ranks_map(const request *asked, hr_error *error)
{
    hr_rank_plan plan;
    bool ok = hr_rank_plan_make(asked->path, asked->hosts, asked->topology, &plan, error) &&
              (!asked->rank_file || rank_file_write(asked, &plan, error));
    if (ok && asked->json)
        hr_ranks_json_write(stdout, &plan);
    else if (ok)
        hr_ranks_text_write(stdout, &plan, asked->launcher, asked->rank_file);
    hr_rank_plan_free(&plan);
    return ok;
}

int hr_cmd_map(int argc, char **argv)
{
    request asked = {.limit_s = NAN};
    hr_cli_parse(&parser, argc, argv, 0, &asked);
    hr_error error;
    return (asked.is_recording ? ranks_map : tasks_map)(&asked, &error) ? 0 : hr_cli_fail(&error);
}
