#include "profile/view/calls/report.h"

#include "profile/calls/charges.h"
#include "profile/calls/startup.h"

#include <math.h>

static void routine_write(hr_json *json, const hr_call_tree *tree, uint32_t index)
{
    const hr_routine *routine = &tree->routines.items[index];
    if (*routine->name)
        hr_json_string(json, "name", routine->name);
    else
        hr_json_take(json, "name", hr_routine_name(tree, index));
    hr_json_string(json, "module", hr_module_name(tree->profile->recording, routine->module));
}

static void function_write(hr_json *json, const hr_call_tree *tree, const hr_call_graph *graph,
                           const hr_startup *startup, uint32_t index)
{
    const hr_routine *routine = &tree->routines.items[index];
    double no_startup_s = isnan(startup->wall_s) ? NAN : 0;
    routine_write(json, tree, index);
    hr_json_number(json, "calls", graph->calls[index]);
    hr_json_number(json, "own_s", hr_call_cost_s(&routine->own));
    hr_json_number(json, "inclusive_s",
                   tree->has_paths ? hr_call_cost_s(&routine->inclusive) : NAN);
    hr_json_number(json, "startup_s",
                   index < tree->profile->functions.count ? startup->function_s[index]
                                                          : no_startup_s);
    HR_JSON_ARRAY (json, "callees")
        for (size_t i = graph->first_arcs[index]; i < graph->first_arcs[index + 1]; i++)
            HR_JSON_OBJECT (json, NULL) {
                const hr_call_arc *arc = &graph->arcs.items[i];
                routine_write(json, tree, arc->callee);
                hr_json_number(json, "calls", arc->calls);
                hr_json_number(json, "time_s", tree->has_paths ? arc->time_s : NAN);
                hr_json_flag(json, "exact", arc->exact);
            }
}

static void charge_write(hr_json *json, const hr_call_tree *tree, const hr_charge *site)
{
    static const char *const kinds[HR_CHARGE_KINDS] = {"touch", "allocation", "maths", "blas",
                                                       "other"};
    routine_write(json, tree, site->caller);
    hr_json_string(json, "address", site->address ? hr_word_address(site->address).text : NULL);
    hr_source_write_json(json, hr_source_at(tree->profile->recording, site->module, site->address));
    hr_json_string(json, "kind", kinds[site->kind]);
    hr_json_take(json, "callee",
                 site->callee == HR_NO_INDEX ? NULL : hr_routine_name(tree, site->callee));
    hr_json_number(json, "calls", site->calls);
    hr_json_number(json, "time_s", hr_call_cost_s(&site->cost));
    hr_json_number(json, "fault_s", site->cost.fault_s);
    hr_json_number(json, "mapping_s", site->cost.mapping_s);
    hr_json_number(json, "page_faults", tree->has_paths ? round(site->cost.page_faults) : NAN);
}

void hr_calls_write_json(hr_json *json, const hr_profile *profile, size_t top)
{
    const hr_call_tree *tree = hr_profile_calls(profile);
    hr_startup startup = hr_startup_find(tree);
    HR_JSON_OBJECT (json, "startup") {
        hr_json_number(json, "wall_s", startup.wall_s);
        hr_json_number(json, "wall_error_s", startup.wall_error_s);
        hr_json_number(json, "time_s", startup.time_s);
        hr_json_number(json, "fault_s", startup.fault_s);
    }
    hr_json_number(json, "rooted_fraction", tree->rooted_fraction);

    hr_charges charges = hr_charges_create(tree);
    if (top && top < charges.sites.count)
        charges.sites.count = top;
    hr_json_number(json, "allocation_calls", charges.allocation_calls);
    HR_JSON_EACH (json, "charges", site, charges.sites)
        charge_write(json, tree, site);
    hr_charges_free(&charges);

    hr_call_graph graph = hr_call_graph_create(tree);
    hr_routine_list functions = hr_call_graph_functions(&graph, tree);
    if (top && top < functions.count)
        functions.count = top;
    HR_JSON_EACH (json, "call_graph", index, functions)
        function_write(json, tree, &graph, &startup, *index);
    free(functions.items);
    hr_call_graph_free(&graph);
    hr_startup_free(&startup);
}
