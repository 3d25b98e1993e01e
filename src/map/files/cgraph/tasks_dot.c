/* Graphviz keeps no lines for nodes, so only errors of syntax have one. Attributes that are not
 * ours are for drawing, and are passed over. */
#include "map/files/tasks_file.h"

#include <cgraph.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Agraph_t *graph;
    hr_workflow *workflow;
    hr_error *error;
    size_t machine_words; /* the machines' names are the workflow's first words */
} reader;

#define FAIL(self, ...) hr_workflow_fail((self)->workflow, 0, (self)->error, __VA_ARGS__)

static const char separators[] = ",; \t\r\n";

static const char *attribute(void *object, const char *name)
{
    const char *value = agget(object, (char *)name);
    return value ? value : "";
}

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
    for (hr_workflow_key key = HR_KEY_NAME + 1; key < HR_WORKFLOW_KEYS; key++) {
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
    if (!self->machine_words)
        return FAIL(self,
                    "there are no machines; name them in the graph, as in machines=\"a, b\";");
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

/* An edge into a machine is a link, and one into a task is a dependency. */
static bool edge_read(reader *self, Agedge_t *edge, hr_workflow_entry *task)
{
    const char *from = agnameof(agtail(edge)), *to = agnameof(aghead(edge));
    if (is_machine(self, agtail(edge)) != is_machine(self, aghead(edge)))
        return FAIL(self,
                    "the edge %s -> %s joins a task and a machine; to pin a task, give it "
                    "pin=MACHINE",
                    from, to);
    if (!is_machine(self, aghead(edge))) {
        hr_workflow_term term = word_term(self, from);
        const char *bytes = attribute(edge, "bytes");
        if (*bytes && !hr_tasks_number_read(bytes, strlen(bytes), HR_KEY_AFTER, &term.number))
            return FAIL(self, "bytes of %s -> %s is \"%s\"; it should be like \"5e8\"", from, to,
                        bytes);
        hr_workflow_add(self->workflow, task, HR_KEY_AFTER, term);
        return true;
    }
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

static bool nodes_read(reader *self)
{
    if (agnode(self->graph, "", 0))
        return FAIL(self, "a node's name is empty");
    for (Agnode_t *node = agfstnode(self->graph); node; node = agnxtnode(self->graph, node)) {
        hr_workflow_entry task = {0};
        if (!is_machine(self, node)) {
            hr_workflow_add(self->workflow, &task, HR_KEY_NAME, word_term(self, agnameof(node)));
            if (!attributes_read(self, node, agnameof(node), HR_ENTRY_TASK, &task))
                return false;
        }
        for (Agedge_t *edge = agfstin(self->graph, node); edge; edge = agnxtin(self->graph, edge))
            if (!edge_read(self, edge, &task))
                return false;
        if (!is_machine(self, node))
            HR_PUSH(self->workflow->entries[HR_ENTRY_TASK], task);
    }
    return true;
}

/* Even a warning is refused: Graphviz reads an unquoted 5e8 as 5, and goes on. */
static bool complaint_refuse(reader *self, const char *message)
{
    const char *text = message ? message : "there is no graph";
    const char *line = strstr(text, "line ");
    hr_workflow_error_set(self->workflow, line ? (uint32_t)strtoul(line + 5, NULL, 10) : 0,
                          self->error,
                          "read as DOT: %.*s; put a value such as \"5e8\" in double quotes",
                          (int)strcspn(text, "\n"), text);
    return false;
}

/* An edge between two groups stands for one between each pair, so a small file can fill memory. */
enum { SPARE_EDGES = 1000000, EDGE_BYTES = 3 };
static size_t edges_left;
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
        ((self.graph && !complaint) || complaint_refuse(&self, complaint)) &&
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
