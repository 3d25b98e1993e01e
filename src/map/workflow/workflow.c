#include "map/workflow/workflow.h"

#include "base/words.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MACHINE = 1 << HR_ENTRY_MACHINE,
    LINK = 1 << HR_ENTRY_LINK,
    TASK = 1 << HR_ENTRY_TASK,
    LIST = HR_FORM_WORD | HR_FORM_WORDS
};

const char *const hr_entry_kind_names[HR_ENTRY_KINDS] = {"machine", "link", "task"};

const hr_workflow_key_rule hr_workflow_keys[HR_WORKFLOW_KEYS] = {
    [HR_KEY_NAME] = {"name", MACHINE | TASK, HR_FORM_WORD, "\"mesh\""},
    [HR_KEY_LABEL] = {"label", TASK, HR_FORM_WORD, "\"mesh the wing\""},
    [HR_KEY_KIND] = {"kind", TASK, HR_FORM_WORD, "\"align\""},
    [HR_KEY_TIME] = {"time_s", TASK, HR_FORM_NUMBER | HR_FORM_PAIRS, "{\"a\": 4, \"b\": 9.5}"},
    [HR_KEY_FLOPS] = {"flops", TASK, HR_FORM_NUMBER, "3e12"},
    [HR_KEY_AFTER] = {"after", TASK, LIST | HR_FORM_PAIRS, "{\"mesh\": 5e8}"},
    [HR_KEY_CORES] = {"cores", MACHINE | TASK, HR_FORM_NUMBER, "16"},
    [HR_KEY_MEMORY] = {"memory_bytes", MACHINE | TASK, HR_FORM_NUMBER, "64e9"},
    [HR_KEY_SOFTWARE] = {"software", MACHINE | TASK, LIST, "[\"cuda\"]"},
    [HR_KEY_PIN] = {"pin", TASK, LIST, "\"a\""},
    [HR_KEY_SOURCE] = {"source", TASK, LIST, "\"solve.f90\""},
    [HR_KEY_ROUTINE] = {"routine", TASK, HR_FORM_WORD, "\"solve\""},
    [HR_KEY_SET] = {"set", TASK, HR_FORM_PAIRS, "{\"n\": 1000}"},
    [HR_KEY_FLAGS] = {"flags", TASK, LIST, "[\"-Iinclude\", \"-DDIM=3\"]"},
    [HR_KEY_RECORDING] = {"recording", TASK, HR_FORM_WORD, "\"solver.headroom\""},
    [HR_KEY_SLOTS] = {"slots", MACHINE, HR_FORM_NUMBER, "4"},
    [HR_KEY_SPEED] = {"speed", MACHINE, HR_FORM_NUMBER, "2.5"},
    [HR_KEY_FLOP_RATE] = {"flops_per_s", MACHINE, HR_FORM_NUMBER, "2e10"},
    [HR_KEY_FILE] = {"file", MACHINE, HR_FORM_WORD, "\"cluster.json\""},
    [HR_KEY_BETWEEN] = {"between", LINK, HR_FORM_WORDS, "[\"a\", \"b\"]"},
    [HR_KEY_LATENCY] = {"latency_s", LINK, HR_FORM_NUMBER, "0.001"},
    [HR_KEY_BANDWIDTH] = {"bytes_per_s", LINK, HR_FORM_NUMBER, "1e9"},
};

void hr_workflow_free(hr_workflow *workflow)
{
    for (int kind = 0; kind < HR_ENTRY_KINDS; kind++)
        free(workflow->entries[kind].items);
    hr_strings_free(&workflow->words);
    hr_strings_free(&workflow->notes);
    free(workflow->terms.items);
    free(workflow->path);
    free(workflow->machines_path);
    hr_dictionary_free(&workflow->index);
    *workflow = (hr_workflow){0};
}

uint32_t hr_workflow_word(hr_workflow *workflow, const char *text, size_t size)
{
    uint32_t word = hr_dictionary_index(&workflow->index, text, size, workflow->words.count);
    if (word == workflow->words.count)
        HR_SAY(workflow->words, "%.*s", (int)size, text);
    return word;
}

void hr_workflow_add(hr_workflow *workflow, hr_workflow_entry *entry, hr_workflow_key key,
                     hr_workflow_term term)
{
    uint32_t first = entry->values[key].first, count = entry->values[key].count++;
    HR_RESERVE(workflow->terms, count + 1);
    if (first + count != workflow->terms.count) {
        entry->values[key].first = (uint32_t)workflow->terms.count;
        memcpy(workflow->terms.items + workflow->terms.count, workflow->terms.items + first,
               count * sizeof term);
        workflow->terms.count += count;
    }
    workflow->terms.items[workflow->terms.count++] = term;
}

void hr_workflow_text_set(hr_workflow *workflow, hr_workflow_entry *entry, hr_workflow_key key,
                          const char *text)
{
    entry->values[key].count = 0;
    if (text && *text)
        hr_workflow_add(workflow, entry, key,
                        (hr_workflow_term){.word = hr_workflow_word(workflow, text, strlen(text))});
}

double hr_workflow_number(const hr_workflow *workflow, const hr_workflow_entry *entry,
                          hr_workflow_key key, double otherwise)
{
    hr_workflow_value terms = hr_workflow_terms(workflow, entry, key);
    return terms.count && terms.items->word == HR_MAP_NONE ? terms.items->number : otherwise;
}

const char *hr_workflow_text(const hr_workflow *workflow, const hr_workflow_entry *entry,
                             hr_workflow_key key)
{
    hr_workflow_value terms = hr_workflow_terms(workflow, entry, key);
    return terms.count ? workflow->words.items[terms.items->word] : NULL;
}

void hr_workflow_error_set(const hr_workflow *workflow, uint32_t line, hr_error *error,
                           const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *path = hr_workflow_path(workflow, line);
    line &= ~HR_IN_MACHINES_FILE;
    char *whole = line ? hr_string_format("%s:%u: %s", path, line, message)
                       : hr_string_format("%s: %s", path, message);
    char *printable = hr_words_printable(whole, SIZE_MAX);
    hr_error_set(error, "%s", printable);
    free(printable);
    free(whole);
}
