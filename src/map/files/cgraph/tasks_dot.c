/* Graphviz keeps no lines for nodes, so only errors of syntax have one. Attributes that are not
 * ours, nor a label or DAGGEN's size, are for drawing, and are passed over. */
#include "map/files/cgraph/labels.h"
#include "map/files/tasks_file.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Agraph_t *graph;
    hr_workflow *workflow;
    hr_error *error;
    size_t machine_words; /* the machines' names are the workflow's first words */
    size_t junctions, sized_tasks;
    uint32_t *seen_by; /* by a node's number: the last task whose search passed it, plus 1 */
} reader;

#define FAIL(self, ...) hr_workflow_fail((self)->workflow, 0, (self)->error, __VA_ARGS__)

/* An edge between two groups stands for one between each pair, so a small file can fill memory. */
enum { SPARE_EDGES = 1000000, EDGE_BYTES = 3 };
static size_t edges_left;

static const char separators[] = ",; \t\r\n";

static hr_workflow_term word_term(reader *self, const char *text)
{
    return (hr_workflow_term){.word = hr_workflow_word(self->workflow, text, strlen(text))};
}

/* One item of "a", "a=4" or "4". Spaces may surround the sign. */
static bool term_read(reader *self, const char **text, hr_workflow_key key, hr_workflow_term *term)
{
    unsigned forms = hr_workflow_keys[key].forms;
    const char *at = *text;
    size_t size = strcspn(at, forms & HR_FORM_PAIRS ? "=:,; \t\r\n" : separators);
    const char *sign = at + size + strspn(at + size, " \t");
    *term = (hr_workflow_term){.word = HR_MAP_NONE};
    *text += size;
    if (!size)
        return false;
    if (!(forms & HR_FORM_PAIRS) || (*sign != '=' && *sign != ':')) {
        if (forms & HR_FORM_WORDS)
            term->word = hr_workflow_word(self->workflow, at, size);
        return forms & HR_FORM_WORDS ||
               (forms & HR_FORM_NUMBER && hr_tasks_number_read(at, size, key, &term->number));
    }
    term->word = hr_workflow_word(self->workflow, at, size);
    at = sign + 1 + strspn(sign + 1, " \t");
    size = strcspn(at, separators);
    *text = at + size;
    return hr_tasks_number_read(at, size, key, &term->number);
}

static bool value_read(reader *self, const char *text, hr_workflow_entry *entry,
                       hr_workflow_key key)
{
    if (*text && hr_workflow_keys[key].forms == HR_FORM_WORD) {
        hr_workflow_add(self->workflow, entry, key, word_term(self, text));
        return true;
    }
    bool has_plain_number = false;
    while (*(text += strspn(text, separators))) {
        hr_workflow_term term;
        if (!term_read(self, &text, key, &term))
            return false;
        has_plain_number |= term.word == HR_MAP_NONE;
        hr_workflow_add(self->workflow, entry, key, term);
    }
    return !has_plain_number || entry->values[key].count == 1;
}

static bool attributes_read(reader *self, void *object, const char *name, hr_entry_kind kind,
                            hr_workflow_entry *entry)
{
    for (hr_workflow_key key = HR_KEY_LABEL + 1; key < HR_WORKFLOW_KEYS; key++) {
        const hr_workflow_key_rule *rule = &hr_workflow_keys[key];
        const char *text = rule->kinds >> kind & 1 ? attribute(object, rule->name) : "";
        if (!value_read(self, text, entry, key))
            return FAIL(self, "%s of %s \"%s\" is \"%s\"; it should be like \"%s\"", rule->name,
                        hr_entry_kind_names[kind], name, text,
                        rule->forms & HR_FORM_PAIRS ? "a=4, b=9.5" : rule->example);
    }
    return true;
}

static bool is_machine(reader *self, Agnode_t *node)
{
    return word_term(self, agnameof(node)).word < self->machine_words;
}

static bool machines_read(reader *self)
{
    hr_workflow *workflow = self->workflow;
    hr_workflow_entry list = {0};
    value_read(self, attribute(self->graph, "machines"), &list, HR_KEY_PIN);
    self->machine_words = workflow->words.count;
    for (uint32_t word = 0; word < self->machine_words; word++) {
        hr_workflow_entry entry = {0};
        char *name = workflow->words.items[word];
        hr_workflow_add(workflow, &entry, HR_KEY_NAME, (hr_workflow_term){.word = word});
        Agnode_t *node = agnode(self->graph, name, 0);
        if (node && !attributes_read(self, node, name, HR_ENTRY_MACHINE, &entry))
            return false;
        HR_PUSH(workflow->entries[HR_ENTRY_MACHINE], entry);
    }
    if (!*attribute(self->graph, "bytes_per_s") && !*attribute(self->graph, "latency_s"))
        return true;
    hr_workflow_entry link = {0};
    bool ok = attributes_read(self, self->graph, "for all", HR_ENTRY_LINK, &link);
    HR_PUSH(workflow->entries[HR_ENTRY_LINK], link);
    return ok;
}

static bool is_junction(reader *self, Agnode_t *node)
{
    return hr_dot_is_junction(node) && !is_machine(self, node);
}

/* The task comes after every task that reaches it through junctions alone. */
static bool junction_pass(reader *self, Agnode_t *junction, hr_workflow_entry *task)
{
    uint32_t mark = (uint32_t)self->workflow->entries[HR_ENTRY_TASK].count + 1;
    HR_ARRAY(Agnode_t *) waiting = {0};
    HR_PUSH(waiting, junction);
    while (waiting.count && edges_left) {
        Agnode_t *node = waiting.items[--waiting.count];
        if (self->seen_by[AGSEQ(node)] == mark)
            continue;
        self->seen_by[AGSEQ(node)] = mark;
        if (!is_junction(self, node)) {
            hr_workflow_add(self->workflow, task, HR_KEY_AFTER, word_term(self, agnameof(node)));
            edges_left--;
            continue;
        }
        for (Agedge_t *edge = agfstin(self->graph, node); edge; edge = agnxtin(self->graph, edge))
            HR_PUSH(waiting, agtail(edge));
    }
    free(waiting.items);
    return edges_left ||
           FAIL(self, "its points and operators stand for over the limit of a million "
                      "edges; give them time_s=0");
}

static bool dependency_read(reader *self, Agedge_t *edge, hr_workflow_entry *task)
{
    const char *from = agnameof(agtail(edge)), *to = agnameof(aghead(edge));
    const char *key = *attribute(edge, "bytes") ? "bytes" : "size", *bytes = attribute(edge, key);
    if (is_junction(self, agtail(edge)) || is_junction(self, aghead(edge))) {
        if (*bytes)
            return FAIL(self, "%s -> %s has bytes, so both must be tasks; give each a time_s", from,
                        to);
        return is_junction(self, aghead(edge)) || junction_pass(self, agtail(edge), task);
    }
    hr_workflow_term term = word_term(self, from);
    if (*bytes && !hr_tasks_number_read(bytes, strlen(bytes), HR_KEY_AFTER, &term.number))
        return FAIL(self, "%s of %s -> %s is \"%s\"; it should be like \"5e8\"", key, from, to,
                    bytes);
    hr_workflow_add(self->workflow, task, HR_KEY_AFTER, term);
    return true;
}

/* An edge into a machine is a link, and one into a task is a dependency. */
static bool edge_read(reader *self, Agedge_t *edge, hr_workflow_entry *task)
{
    const char *from = agnameof(agtail(edge)), *to = agnameof(aghead(edge));
    if (is_machine(self, agtail(edge)) != is_machine(self, aghead(edge)))
        return FAIL(self,
                    "the edge %s -> %s joins a task and a machine; to pin a task, give it "
                    "pin=MACHINE",
                    from, to);
    if (!is_machine(self, aghead(edge)))
        return dependency_read(self, edge, task);
    hr_workflow_entry link = {0};
    hr_workflow_add(self->workflow, &link, HR_KEY_BETWEEN, word_term(self, from));
    hr_workflow_add(self->workflow, &link, HR_KEY_BETWEEN, word_term(self, to));
    char *name = hr_string_format("%s -> %s", from, to);
    bool ok =
        attributes_read(self, edge, name, HR_ENTRY_LINK, &link) &&
        (link.values[HR_KEY_BANDWIDTH].count || FAIL(self, "the link %s needs bytes_per_s", name));
    HR_PUSH(self->workflow->entries[HR_ENTRY_LINK], link);
    free(name);
    return ok;
}

static bool task_read(reader *self, Agnode_t *node, hr_workflow_entry *task)
{
    const char *name = agnameof(node), *size = attribute(node, "size");
    hr_workflow_text_set(self->workflow, task, HR_KEY_NAME, name);
    if (!attributes_read(self, node, name, HR_ENTRY_TASK, task))
        return false;
    hr_dot_label_read(node, self->workflow, task);
    if (!*size || hr_workflow_has_cost(task))
        return true;
    self->sized_tasks++;
    return value_read(self, size, task, HR_KEY_FLOPS) ||
           FAIL(self, "size of task \"%s\" is \"%s\"; it should be its FLOPs, like \"3e12\"", name,
                size);
}

static bool node_read(reader *self, Agnode_t *node)
{
    hr_workflow_entry task = {0};
    bool is_task = !is_machine(self, node) && !is_junction(self, node);
    if (is_junction(self, node))
        self->junctions++;
    if (is_task && !task_read(self, node, &task))
        return false;
    for (Agedge_t *edge = agfstin(self->graph, node); edge; edge = agnxtin(self->graph, edge))
        if (!edge_read(self, edge, &task))
            return false;
    if (is_task)
        HR_PUSH(self->workflow->entries[HR_ENTRY_TASK], task);
    return true;
}

static bool nodes_read(reader *self)
{
    if (agnode(self->graph, "", 0))
        return FAIL(self, "a node's name is empty");
    Agnode_t *last = aglstnode(self->graph);
    self->seen_by = hr_allocate(last ? (size_t)AGSEQ(last) + 1 : 1, sizeof *self->seen_by);
    bool ok = true;
    for (Agnode_t *node = agfstnode(self->graph); ok && node; node = agnxtnode(self->graph, node))
        ok = node_read(self, node);
    free(self->seen_by);
    if (ok && self->junctions && !self->workflow->entries[HR_ENTRY_TASK].count)
        return FAIL(self, "there are no tasks, only points and operators as Nextflow draws them; "
                          "write the graph from a run that reaches its processes");
    if (self->sized_tasks)
        HR_SAY(self->workflow->notes, "A node's size is taken as its FLOPs and an edge's as its "
                                      "bytes, as DAGGEN writes them.");
    if (self->junctions)
        HR_SAY(
            self->workflow->notes,
            "Points and operators, as Nextflow draws them, only pass dependencies on. Each other "
            "node is one task, however often Nextflow runs its process.");
    return ok;
}

static bool has_bare_exponent(const char *text)
{
    for (const char *at = text; (at = strchr(at, '='));) {
        at += 1 + strspn(at + 1, " \t");
        if (isdigit((unsigned char)*at) && isalpha((unsigned char)at[strspn(at, "0123456789.")]))
            return true;
    }
    return false;
}

/* Even a warning is refused: Graphviz reads an unquoted 5e8 as 5, and goes on. */
static bool complaint_refuse(reader *self, const char *message, const char *file_text)
{
    const char *text = message ? message : "there is no graph";
    const char *line = strstr(text, "line "), *remedy = "";
    if (has_bare_exponent(file_text))
        remedy = "; put a value such as \"5e8\" in double quotes";
    if (!strcasestr(file_text, "graph"))
        remedy = "; `map` reads DOT, WfCommons' JSON, and the JSON of `map --help`";
    hr_workflow_error_set(self->workflow, line ? (uint32_t)strtoul(line + 5, NULL, 10) : 0,
                          self->error, "read as DOT: %.*s%s", (int)strcspn(text, "\n"), text,
                          remedy);
    return false;
}

static jmp_buf too_many;

static long id_map(void *state, int kind, char *name, IDTYPE *id, int creates)
{
    if (creates && kind == AGEDGE && !edges_left--)
        longjmp(too_many, 1);
    return AgIdDisc.map(state, kind, name, id, creates);
}

/* Graphviz cannot be told to stop, so what it has built until then stays. */
static bool graphs_read(FILE *file, size_t size, Agraph_t *graphs[2])
{
    static Agiddisc_t ids;
    static Agdisc_t discipline;
    ids = AgIdDisc;
    ids.map = id_map;
    discipline = AgDefaultDisc;
    discipline.id = &ids;
    edges_left = SPARE_EDGES + size / EDGE_BYTES;
    if (setjmp(too_many))
        return false;
    graphs[0] = agread(file, &discipline);
    graphs[1] = graphs[0] ? agread(file, &discipline) : NULL;
    return true;
}

bool hr_tasks_dot_read(const char *text, const char *end, hr_workflow *workflow, hr_error *error)
{
    char *copy = hr_string_format("%.*s", (int)(end - text), text);
    for (char *at = copy; (at = strchr(at, '\r')); at++) /* to Graphviz, CR alone ends no line */
        *at = at[1] == '\n' ? '\r' : '\n';
    FILE *file = fmemopen(copy, (size_t)(end - text), "r");
    agseterr(AGMAX); /* keeps its messages for aglasterr() */
    Agraph_t *graphs[2] = {0};
    bool fits = graphs_read(file, (size_t)(end - text), graphs);
    reader self = {.graph = graphs[0], .workflow = workflow, .error = error};
    Agraph_t *second = graphs[1];
    char *complaint = aglasterr();
    bool ok =
        (fits || FAIL(&self, "its groups in { } stand for over the limit of a million edges; join "
                             "them through a task that takes no time")) &&
        ((self.graph && !complaint) || complaint_refuse(&self, complaint, copy)) &&
        (!second || FAIL(&self, "there is more than one graph; join them")) &&
        (agisdirected(self.graph) || FAIL(&self, "the graph must be a digraph, with -> edges")) &&
        machines_read(&self) && nodes_read(&self);
    free(complaint);
    if (second)
        agclose(second);
    if (self.graph)
        agclose(self.graph);
    fclose(file);
    free(copy);
    return ok;
}
