/* The call graph for Graphviz. */
#include "profile/view/calls/report.h"

#include "base/sort.h"
#include "output/prose.h"

#include <math.h>
#include <stdlib.h>

/* By default: about this many functions, each with this share of the time at least. */
enum { USUAL_FUNCTIONS = 40, NAME_COLUMNS = 48 };
static const double LEAST_SHARE = 0.005;

/* Within quotes. A label reads backslashes and HTML's entities. */
static void text_write(FILE *out, const char *text)
{
    char *printable = hr_words_printable(text, SIZE_MAX);
    for (const char *c = printable; *c; c++) {
        if (*c == '"' || *c == '\\')
            fputc('\\', out);
        fputc(*c, out);
        if (*c == '&')
            fputs("amp;", out);
    }
    free(printable);
}

/* From nearly white to orange, by own time. Black text stays legible, and so does a grey print. */
static unsigned fill_of(double own_share)
{
    const unsigned light[] = {0xf7, 0xf7, 0xf7}, strong[] = {0xf1, 0x8f, 0x3b};
    unsigned colour = 0;
    for (size_t i = 0; i < HR_LENGTH(light); i++)
        colour = colour << 8 | (light[i] - (unsigned)((light[i] - strong[i]) * sqrt(own_share)));
    return colour;
}

static void node_write(FILE *out, const hr_call_tree *tree, uint32_t index, double calls)
{
    const hr_routine *routine = &tree->routines.items[index];
    double total_s = tree->profile->time.total_s, own_s = routine->own.user_s;
    double inclusive_s = hr_call_cost_s(&routine->inclusive);
    char *name = hr_routine_name(tree, index);
    fprintf(out, "  f%u [label=\"", index);
    text_write(out, hr_routine_label(tree, index, NAME_COLUMNS).text);
    if (inclusive_s > 0)
        fprintf(out, "\\n%s, %s", hr_word_percent(inclusive_s / total_s).text,
                hr_word_seconds(inclusive_s).text);
    if (own_s > 0)
        fprintf(out, "\\nown %s", hr_word_percent(own_s / total_s).text);
    if (!isnan(calls))
        fprintf(out, "\\n%.0f call%s", calls, calls == 1 ? "" : "s");
    fputs("\", tooltip=\"", out);
    text_write(out, name);
    fprintf(out, "\", fillcolor=\"#%06x\"];\n", fill_of(own_s > 0 ? own_s / total_s : 0));
    free(name);
}

static void arc_write(FILE *out, const hr_call_arc *arc, double total_s)
{
    double share = arc->time_s > 0 ? arc->time_s / total_s : 0;
    fprintf(out, "  f%u -> f%u [label=\"", arc->caller, arc->callee);
    if (share > 0)
        fprintf(out, " %s\\l", hr_word_percent(share).text);
    if (!isnan(arc->calls))
        fprintf(out, " %sx\\l", hr_word_calls(arc->calls, arc->exact).text);
    fprintf(out, "\", penwidth=%s%s];\n", hr_word_number(0.6 + 4 * share).text,
            arc->exact || isnan(arc->calls) ? "" : ", style=dashed");
}

static void title_write(FILE *out, const hr_call_tree *tree)
{
    const hr_run *run = &tree->profile->recording->run;
    hr_label command = hr_label_of_command(run->command.items, run->command.count, 80);
    char *caveat = hr_calls_caveat(tree);
    fputs("digraph calls {\n  label=\"", out);
    text_write(out, command.text);
    fprintf(out, "\\nShares of %s in all, sampled. Calls are counted; ~ marks an estimate.\\n",
            hr_word_seconds(tree->profile->time.total_s).text);
    text_write(out, caveat ? caveat : "");
    fputs("\";\n  labelloc=t; fontname=\"sans-serif\"; ranksep=0.3;\n"
          "  node [shape=box, style=\"filled,rounded\", color=\"#666666\", fontsize=11,"
          " fontname=\"sans-serif\"];\n"
          "  edge [color=\"#666666\", fontsize=10, fontname=\"sans-serif\"];\n",
          out);
    free(caveat);
}

typedef struct {
    const hr_call_tree *tree;
    hr_call_graph graph;
    size_t top;
    hr_call_arc *ways_in; /* each routine's heaviest arc from another; zeroed where it has none */
    bool *shown;
} drawing;

/* A function comes with its heaviest chain of callers, so that none floats free. */
static void functions_choose(drawing *d)
{
    HR_EACH (arc, d->graph.arcs)
        if (arc->caller != arc->callee && arc->time_s > d->ways_in[arc->callee].time_s)
            d->ways_in[arc->callee] = *arc;
    hr_routine_list functions = hr_call_graph_functions(&d->graph, d->tree);
    double least_s = d->top ? 0 : LEAST_SHARE * d->tree->nodes.items->inclusive_s;
    size_t count = 0;
    HR_EACH (next, functions) {
        if (count >= (d->top ? d->top : USUAL_FUNCTIONS) ||
            hr_call_cost_s(&d->tree->routines.items[*next].inclusive) < least_s)
            break;
        for (uint32_t i = *next; !d->shown[i];
             i = d->ways_in[i].time_s > 0 ? d->ways_in[i].caller : i) {
            d->shown[i] = true;
            count++;
        }
    }
    free(functions.items);
}

/* Light arcs would only tangle the picture, and a dense graph takes Graphviz minutes. */
static void arcs_write(FILE *out, const drawing *d)
{
    double total_s = d->tree->nodes.items->inclusive_s;
    HR_ARRAY(hr_call_arc) others = {0};
    HR_EACH (arc, d->graph.arcs) {
        if (!d->shown[arc->caller] || !d->shown[arc->callee])
            continue;
        if (d->top || arc->caller == arc->callee ||
            (arc->time_s > 0 && d->ways_in[arc->callee].caller == arc->caller))
            arc_write(out, arc, total_s);
        else if (arc->time_s >= LEAST_SHARE / 5 * total_s)
            HR_PUSH(others, *arc);
    }
    HR_SORT_BY(arc, others, hr_sort_falling(arc->time_s));
    for (size_t i = 0; i < others.count && i < USUAL_FUNCTIONS; i++)
        arc_write(out, &others.items[i], total_s);
    free(others.items);
}

void hr_calls_write_dot(FILE *out, const hr_profile *profile, hr_report_options options)
{
    const hr_call_tree *tree = hr_profile_calls(profile);
    drawing d = {.tree = tree,
                 .graph = hr_call_graph_create(tree),
                 .top = options.top,
                 .ways_in = hr_allocate(tree->routines.count, sizeof(hr_call_arc)),
                 .shown = hr_allocate(tree->routines.count, sizeof(bool))};
    functions_choose(&d);
    title_write(out, tree);
    for (uint32_t i = 0; i < tree->routines.count; i++)
        if (d.shown[i])
            node_write(out, tree, i, d.graph.calls[i]);
    arcs_write(out, &d);
    fputs("}\n", out);
    free(d.shown);
    free(d.ways_in);
    hr_call_graph_free(&d.graph);
}
