/* Reads the text in one pass. Jansson's tree would keep no lines for the messages, and takes a
 * gigabyte for the times of 100,000 tasks. */
#include "map/files/tasks_file.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *at, *end;
    uint32_t line;
    hr_workflow *workflow;
    hr_error *error;
    hr_entry_kind kind; /* these three say what is being read */
    hr_workflow_entry entry;
    hr_workflow_key key;
} parser;

#define FAIL(self, ...) hr_workflow_fail((self)->workflow, (self)->line, (self)->error, __VA_ARGS__)

/* The next character that is not a space, or NUL at the end. */
static char peek(parser *self)
{
    for (; self->at < self->end; self->at++) {
        char next = *self->at;
        if (next != ' ' && next != '\t' && next != '\n' && next != '\r')
            return next;
        if (next == '\n' || (next == '\r' && (self->at + 1 == self->end || self->at[1] != '\n')))
            self->line++;
    }
    return '\0';
}

static bool take(parser *self, char wanted)
{
    bool found = peek(self) == wanted;
    if (found)
        self->at++;
    return found;
}

static size_t token_size(const parser *self)
{
    const char *end = self->at;
    while (end < self->end && *end != ',' && *end != '}' && *end != ']' &&
           (unsigned char)*end > ' ')
        end++;
    return (size_t)(end - self->at);
}

static bool refuse(parser *self, const char *wanted)
{
    enum { SHOWN = 30 };
    if (!peek(self))
        return FAIL(self, "the file ends where there should be %s", wanted);
    size_t size = token_size(self);
    return FAIL(self, "there should be %s, not %.*s%s", wanted,
                (int)fmax(1, fmin((double)size, SHOWN)), self->at,
                strchr("/#", *self->at) ? " (JSON has no comments; use a \"comment\" key)" : "");
}

static bool null_take(parser *self)
{
    bool found = peek(self) == 'n' && token_size(self) == 4 && memcmp(self->at, "null", 4) == 0;
    self->at += found ? 4 : 0;
    return found;
}

/* An empty string is the word HR_MAP_NONE. */
static bool string_read(parser *self, uint32_t *word)
{
    if (peek(self) != '"')
        return refuse(self, "a name in double quotes");
    const char *start = self->at++;
    bool is_plain = true;
    for (; self->at < self->end && *self->at != '"' && (unsigned char)*self->at >= ' '; self->at++)
        if (*self->at == '\\' && self->at + 1 < self->end) {
            is_plain = false;
            self->at++;
        }
    if (self->at == self->end || *self->at != '"')
        return FAIL(self, "a string has no closing quote, or has a tab or a line break in it");
    size_t size = (size_t)(++self->at - start);
    if (is_plain) {
        *word = size > 2 ? hr_workflow_word(self->workflow, start + 1, size - 2) : HR_MAP_NONE;
        return true;
    }
    json_error_t error;
    json_t *string = json_loadb(start, size, JSON_DECODE_ANY, &error);
    if (!string)
        return FAIL(self, "%s", error.text);
    *word = hr_workflow_word(self->workflow, json_string_value(string), json_string_length(string));
    json_decref(string);
    return true;
}

static bool word_read(parser *self, uint32_t *word)
{
    return string_read(self, word) && (*word != HR_MAP_NONE || FAIL(self, "a name is empty"));
}

static bool array_read(parser *self, bool (*item_read)(parser *))
{
    if (!take(self, '['))
        return refuse(self, "a list in [ ]");
    while (!take(self, ']')) {
        if (!item_read(self))
            return false;
        if (!take(self, ',') && peek(self) != ']')
            return refuse(self, "a comma or ]");
    }
    return true;
}

/* A member whose value is null counts as absent. */
static bool object_read(parser *self, bool (*member_read)(parser *, uint32_t key))
{
    if (!take(self, '{'))
        return refuse(self, "an object in { }");
    while (!take(self, '}')) {
        uint32_t key = HR_MAP_NONE;
        if (!word_read(self, &key) || (!take(self, ':') && !refuse(self, "a colon")) ||
            (!null_take(self) && !member_read(self, key)))
            return false;
        if (!take(self, ',') && peek(self) != '}')
            return refuse(self, "a comma or }");
    }
    return true;
}

static bool number_add(parser *self, uint32_t word)
{
    peek(self);
    hr_workflow_term term = {word, self->line, 0};
    size_t size = token_size(self);
    if (!hr_tasks_number_read(self->at, size, self->key, &term.number)) {
        char wanted[96];
        snprintf(wanted, sizeof wanted, "a number from 0 to 1e24 in %s, with no quotes or unit",
                 hr_workflow_keys[self->key].name);
        return refuse(self, wanted);
    }
    self->at += size;
    hr_workflow_add(self->workflow, &self->entry, self->key, term);
    return true;
}

static bool word_add(parser *self)
{
    hr_workflow_term term = {0};
    if (!word_read(self, &term.word))
        return false;
    term.line = self->line;
    hr_workflow_add(self->workflow, &self->entry, self->key, term);
    return true;
}

static bool value_read(parser *self)
{
    const hr_workflow_key_rule *rule = &hr_workflow_keys[self->key];
    char next = peek(self);
    if (self->entry.values[self->key].count)
        return FAIL(self, "\"%s\" is given twice", rule->name);
    if (next == '"' && rule->forms & HR_FORM_WORD)
        return word_add(self);
    if (next == '[' && rule->forms & HR_FORM_WORDS)
        return array_read(self, word_add);
    if (next == '{' && rule->forms & HR_FORM_PAIRS)
        return object_read(self, number_add);
    if (next != '[' && next != '{' && rule->forms & HR_FORM_NUMBER)
        return number_add(self, HR_MAP_NONE);
    return FAIL(self, "\"%s\" should be like %s", rule->name, rule->example);
}

/* A misspelt constraint must not pass unseen. */
static bool entry_member_read(parser *self, uint32_t word)
{
    const char *name = self->workflow->words.items[word];
    if (strcmp(name, "comment") == 0)
        return string_read(self, &word);
    for (self->key = 0; self->key < HR_WORKFLOW_KEYS; self->key++)
        if (hr_workflow_keys[self->key].kinds >> self->kind & 1 &&
            strcmp(name, hr_workflow_keys[self->key].name) == 0)
            return value_read(self);
    char known[256] = "", *end = known;
    for (int key = 0; key < HR_WORKFLOW_KEYS; key++)
        if (hr_workflow_keys[key].kinds >> self->kind & 1)
            end = stpcpy(stpcpy(end, hr_workflow_keys[key].name), ", ");
    return FAIL(self, "a %s has no key \"%s\"; it has %sand comment",
                hr_entry_kind_names[self->kind], name, known);
}

static bool entry_read(parser *self)
{
    bool is_name = peek(self) == '"' && self->kind == HR_ENTRY_MACHINE;
    self->entry = (hr_workflow_entry){.line = self->line};
    self->key = HR_KEY_NAME;
    if (!(is_name ? word_add(self) : object_read(self, entry_member_read)))
        return false;
    HR_PUSH(self->workflow->entries[self->kind], self->entry);
    return true;
}

static bool file_member_read(parser *self, uint32_t word)
{
    static const char *const lists[HR_ENTRY_KINDS] = {"machines", "links", "tasks"};
    const char *name = self->workflow->words.items[word];
    if (strcmp(name, "comment") == 0)
        return string_read(self, &word);
    for (self->kind = 0; self->kind < HR_ENTRY_KINDS; self->kind++)
        if (strcmp(name, lists[self->kind]) == 0)
            return array_read(self, entry_read);
    return FAIL(self, "a %s file has no key \"%s\"; it has machines, links, tasks, and comment",
                self->workflow->machines_path ? "machines" : "tasks", name);
}

bool hr_tasks_json_read(const char *text, const char *end, hr_workflow *workflow, hr_error *error)
{
    uint32_t line = workflow->machines_path ? HR_IN_MACHINES_FILE + 1 : 1;
    parser self = {.at = text, .end = end, .line = line, .workflow = workflow, .error = error};
    return object_read(&self, file_member_read) && (!peek(&self) || refuse(&self, "nothing more"));
}
