#include "profile/view/calls/report.h"

#include "output/json_members.h"
#include "profile/calls/charges.h"
#include "profile/calls/startup.h"
#include "recording/source.h"

#include <math.h>
#include <stdlib.h>

/* Opens an object. */
static void routine_write(hr_output *stream, const hr_call_tree *tree, uint32_t index)
{
    const hr_routine *routine = &tree->routines.items[index];
    char *made = *routine->name ? NULL : hr_routine_name(tree, index);
    hr_output_text(stream, "{\"name\":");
    hr_output_json_string(stream, made ? made : routine->name);
    string_write(stream, "module", hr_module_name(tree->profile->recording, routine->module));
    free(made);
}

static void callees_write(hr_output *stream, const hr_call_tree *tree, const hr_call_graph *graph,
                          uint32_t caller)
{
    hr_output_text(stream, ",\"callees\":[");
    for (size_t i = graph->first_arcs[caller]; i < graph->first_arcs[caller + 1]; i++) {
        const hr_call_arc *arc = &graph->arcs.items[i];
        hr_output_text(stream, i > graph->first_arcs[caller] ? "," : "");
        routine_write(stream, tree, arc->callee);
        number_write(stream, "calls", arc->calls);
        number_write(stream, "time_s", tree->has_paths ? arc->time_s : NAN);
        hr_output_text(stream, arc->exact ? ",\"exact\":true}" : ",\"exact\":false}");
    }
    hr_output_text(stream, "]}");
}

static void graph_write(hr_output *stream, const hr_call_tree *tree, const hr_startup *startup,
                        size_t top)
{
    hr_call_graph graph = hr_call_graph_create(tree);
    hr_routine_list functions = hr_call_graph_functions(&graph, tree);
    hr_output_text(stream, ",\"call_graph\":[");
    for (size_t i = 0; i < functions.count && i < top; i++) {
        uint32_t index = functions.items[i];
        const hr_routine *routine = &tree->routines.items[index];
        hr_output_text(stream, i ? ",\n" : "\n");
        routine_write(stream, tree, index);
        number_write(stream, "calls", graph.calls[index]);
        number_write(stream, "own_s", hr_call_cost_s(&routine->own));
        number_write(stream, "inclusive_s",
                     tree->has_paths ? hr_call_cost_s(&routine->inclusive) : NAN);
        number_write(stream, "startup_s",
                     index < tree->profile->functions.count ? startup->function_s[index]
                                                            : 0 * startup->wall_s);
        callees_write(stream, tree, &graph, index);
    }
    hr_output_text(stream, "]");
    free(functions.items);
    hr_call_graph_free(&graph);
}

static void charges_write(hr_output *stream, const hr_call_tree *tree, size_t top)
{
    static const char *const kinds[HR_CHARGE_KINDS] = {"touch", "allocation", "maths", "blas",
                                                       "other"};
    hr_charges charges = hr_charges_create(tree);
    number_write(stream, "allocation_calls", charges.allocation_calls);
    hr_output_text(stream, ",\"charges\":[");
    for (size_t i = 0; i < charges.sites.count && i < top; i++) {
        const hr_charge *site = &charges.sites.items[i];
        hr_source source = hr_source_at(tree->profile->recording, site->module, site->address);
        char *callee = site->callee == HR_NO_INDEX ? NULL : hr_routine_name(tree, site->callee);
        char address[24];
        snprintf(address, sizeof address, "0x%llx", (unsigned long long)site->address);
        hr_output_text(stream, i ? ",\n" : "\n");
        routine_write(stream, tree, site->caller);
        string_write(stream, "address", site->address ? address : NULL);
        string_write(stream, "file", source.file);
        number_write(stream, "line", source.file ? (double)source.line : NAN);
        string_write(stream, "kind", kinds[site->kind]);
        string_write(stream, "callee", callee);
        number_write(stream, "calls", site->calls);
        number_write(stream, "time_s", hr_call_cost_s(&site->cost));
        number_write(stream, "fault_s", site->cost.fault_s);
        number_write(stream, "mapping_s", site->cost.mapping_s);
        number_write(stream, "page_faults", tree->has_paths ? round(site->cost.page_faults) : NAN);
        hr_output_text(stream, "}");
        free(callee);
    }
    hr_output_text(stream, "]");
    hr_charges_free(&charges);
}

void hr_calls_write_json(hr_output *stream, const hr_profile *profile, size_t top)
{
    static const char *const names[] = {"wall_s", "wall_error_s", "time_s", "fault_s"};
    const hr_call_tree *tree = hr_profile_calls(profile);
    hr_startup startup = hr_startup_find(tree);
    const double values[] = {startup.wall_s, startup.wall_error_s, startup.time_s, startup.fault_s};
    group_write(stream, "startup", names, values, HR_LENGTH(values));
    number_write(stream, "rooted_fraction", tree->rooted_fraction);
    charges_write(stream, tree, top ? top : SIZE_MAX);
    graph_write(stream, tree, &startup, top ? top : SIZE_MAX);
    hr_startup_free(&startup);
}
