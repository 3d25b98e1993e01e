/* The call graph as text: each function between its callers and its callees. */
#include "profile/view/calls/report.h"

#include "base/dictionary.h"
#include "output/prose.h"
#include "profile/calls/charges.h"
#include "profile/calls/startup.h"
#include "recording/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_FUNCTIONS = 20, USUAL_ARCS = 5, USUAL_SITES = 8, NAME_COLUMNS = 60 };
static const double LEAST_SHARE = 0.005;

typedef struct {
    FILE *out;
    const hr_call_tree *tree;
    hr_call_graph graph;
    hr_call_arc *by_caller, *by_callee; /* each then by falling time and calls */
    size_t *first_by_callee;
    size_t top;
    double total_s;
} printer;

static int arc_compare(const void *left, const void *right, void *by_callee)
{
    const hr_call_arc *a = left, *b = right;
    const double order[][2] = {
        {by_callee ? a->callee : a->caller, by_callee ? b->callee : b->caller},
        {b->time_s, a->time_s},
        {fmax(b->calls, 0), fmax(a->calls, 0)},
        {a->caller + (double)a->callee, b->caller + (double)b->callee}};
    for (size_t i = 0; i < HR_LENGTH(order); i++)
        if (order[i][0] != order[i][1])
            return order[i][0] > order[i][1] ? 1 : -1;
    return 0;
}

static hr_call_arc *arcs_sorted(printer *p, bool by_callee)
{
    hr_call_arc *arcs = hr_allocate(p->graph.arcs.count, sizeof *arcs);
    for (size_t i = 0; i < p->graph.arcs.count; i++)
        arcs[i] = p->graph.arcs.items[i];
    qsort_r(arcs, p->graph.arcs.count, sizeof *arcs, arc_compare, by_callee ? p : NULL);
    return arcs;
}

static hr_word time_word(double time_s)
{
    return hr_word_seconds(time_s > 0 ? time_s : NAN);
}

static void arcs_print(const printer *p, const hr_call_arc *arcs, const size_t *firsts, bool inward)
{
    size_t count = firsts[1] - firsts[0];
    size_t shown = p->top || count <= USUAL_ARCS + 1 ? count : USUAL_ARCS;
    for (const hr_call_arc *arc = arcs + *firsts; arc < arcs + *firsts + shown; arc++) {
        if (arc->caller == arc->callee && !inward)
            continue;
        char *name = hr_routine_label(p->tree, inward ? arc->caller : arc->callee, NAME_COLUMNS);
        fprintf(p->out, "%17s %9s %12s    %s %s\n", time_word(arc->time_s).text, "",
                hr_word_calls(arc->calls, arc->exact).text, inward ? "from" : "  to", name);
        free(name);
    }
    if (shown < count)
        fprintf(p->out, "%43s%s %zu more\n", "", inward ? "from" : "  to", count - shown);
}

static void function_print(const printer *p, uint32_t index)
{
    const hr_routine *routine = &p->tree->routines.items[index];
    double inclusive_s = hr_call_cost_s(&routine->inclusive);
    char *name = hr_routine_label(p->tree, index, NAME_COLUMNS);
    fprintf(p->out, "\n%7s %9s %9s %12s  %s\n", hr_word_percent(inclusive_s / p->total_s).text,
            time_word(inclusive_s).text, time_word(hr_call_cost_s(&routine->own)).text,
            hr_word_calls(p->graph.calls[index], true).text, name);
    arcs_print(p, p->by_callee, &p->first_by_callee[index], true);
    arcs_print(p, p->by_caller, &p->graph.first_arcs[index], false);
    free(name);
}

/* The frames that start a process or a thread say nothing. */
static bool only_starts(const printer *p, uint32_t index)
{
    const hr_routine *routine = &p->tree->routines.items[index];
    const char *module = hr_module_name(p->tree->profile->recording, routine->module);
    for (size_t i = p->graph.first_arcs[index]; i < p->graph.first_arcs[index + 1]; i++)
        if (strstr(p->tree->routines.items[p->graph.arcs.items[i].callee].name,
                   "__libc_start_main"))
            return true;
    return (module && strncmp(module, "libc.", 5) == 0 &&
            (strstr(routine->name, "start") || strstr(routine->name, "clone")));
}

static void functions_print(const printer *p)
{
    hr_routine_list functions = hr_call_graph_functions(&p->graph, p->tree);
    fprintf(p->out, "\n%7s %9s %9s %12s  %s\n", "share", "inclusive", "own", "calls", "function");
    size_t left = p->top ? p->top : USUAL_FUNCTIONS;
    HR_EACH (index, functions) {
        double inclusive_s = hr_call_cost_s(&p->tree->routines.items[*index].inclusive);
        if (!left || (!p->top && inclusive_s < LEAST_SHARE * p->total_s))
            break;
        if (p->top || !only_starts(p, *index)) {
            function_print(p, *index);
            left--;
        }
    }
    free(functions.items);
}

static void site_print(const printer *p, const hr_charge *site, double time_s)
{
    hr_source source = hr_source_at(p->tree->profile->recording, site->module, site->address);
    char *caller = hr_routine_label(p->tree, site->caller, 30);
    char *callee = site->callee == HR_NO_INDEX ? NULL : hr_routine_label(p->tree, site->callee, 24);
    char *file = hr_words_printable(source.file ? basename(source.file) : "", 24);
    fprintf(p->out, "%17s %9s %12s  %s%s%s", time_word(time_s).text,
            site->cost.page_faults > 0 ? hr_word_calls(site->cost.page_faults, false).text : "-",
            callee ? hr_word_calls(site->calls, true).text : "-", callee ? callee : "",
            callee ? " in " : "", caller);
    if (source.file)
        fprintf(p->out, "  %s:%u\n", file, source.line);
    else if (site->address)
        fprintf(p->out, "  0x%llx\n", (unsigned long long)site->address);
    else
        fputc('\n', p->out);
    free(caller);
    free(callee);
    free(file);
}

static double memory_time_s(const hr_charge *site)
{
    return site->kind == HR_CHARGE_ALLOCATION ? hr_call_cost_s(&site->cost)
                                              : site->cost.fault_s + site->cost.mapping_s;
}

static int by_falling_memory_time(const void *left, const void *right)
{
    double a = memory_time_s(left), b = memory_time_s(right);
    return (a < b) - (a > b);
}

/* A line is often many instructions. */
static void lines_merge(hr_charges *charges, const hr_recording *recording)
{
    hr_dictionary known = {0};
    uint32_t kept = 0;
    HR_EACH (site, charges->sites) {
        hr_source source = hr_source_at(recording, site->module, site->address);
        const uint64_t key[] = {site->caller, site->callee, site->kind, (uintptr_t)source.file,
                                source.file ? source.line : site->address};
        uint32_t *index = hr_dictionary_at(&known, key, sizeof key);
        if (*index == HR_DICTIONARY_NEW) {
            charges->sites.items[ *index = kept++] = *site;
        } else {
            hr_call_cost_add(&charges->sites.items[*index].cost, &site->cost);
            charges->sites.items[*index].calls += site->calls;
        }
    }
    charges->sites.count = kept;
    hr_dictionary_free(&known);
}

static void memory_print(const printer *p)
{
    hr_charges charges = hr_charges_create(p->tree);
    lines_merge(&charges, p->tree->profile->recording);
    if (charges.sites.count)
        qsort(charges.sites.items, charges.sites.count, sizeof(hr_charge), by_falling_memory_time);
    for (size_t i = 0; i < charges.sites.count && i < (p->top ? p->top : USUAL_SITES); i++) {
        double time_s = memory_time_s(&charges.sites.items[i]);
        if (time_s <= (p->top ? 0 : LEAST_SHARE * p->total_s))
            break;
        if (i == 0)
            fprintf(p->out, "\n%17s %9s %12s  %s\n", "time", "faults", "calls",
                    "allocation and page faults, by cause");
        site_print(p, &charges.sites.items[i], time_s);
    }
    hr_charges_free(&charges);
}

static void heading_print(const printer *p)
{
    const hr_run *run = &p->tree->profile->recording->run;
    char *command = hr_command_text(run->command.items, run->command.count, 46);
    char *caveat = hr_calls_caveat(p->tree);
    hr_startup startup = hr_startup_find(p->tree);
    fprintf(p->out, "%s    %s of CPU time, peak memory %s", command,
            hr_word_seconds(p->total_s).text, hr_word_bytes(run->peak_memory_bytes).text);
    if (startup.wall_s > 0)
        fprintf(p->out, ", start-up %s", hr_word_seconds(startup.wall_s).text);
    fputs("\n  Times are sampled, and include the kernel's. Calls are counted; ~ marks an "
          "estimate.\n",
          p->out);
    if (caveat)
        hr_paragraph_print(p->out, 2, caveat);
    hr_startup_free(&startup);
    free(command);
    free(caveat);
}

void hr_calls_write_text(FILE *out, const hr_profile *profile, hr_report_options options)
{
    const hr_call_tree *tree = hr_profile_calls(profile);
    printer p = {out, tree, hr_call_graph_create(tree), .top = options.top,
                 .total_s = tree->nodes.items->inclusive_s};
    p.by_caller = arcs_sorted(&p, false);
    p.by_callee = arcs_sorted(&p, true);
    p.first_by_callee = hr_allocate(tree->routines.count + 1, sizeof(size_t));
    HR_EACH (arc, p.graph.arcs)
        p.first_by_callee[arc->callee + 1]++;
    for (size_t i = 0; i < tree->routines.count; i++)
        p.first_by_callee[i + 1] += p.first_by_callee[i];
    heading_print(&p);
    functions_print(&p);
    memory_print(&p);
    free(p.by_caller);
    free(p.by_callee);
    free(p.first_by_callee);
    hr_call_graph_free(&p.graph);
}
