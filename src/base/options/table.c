#include "base/error.h"
#include "base/options/options.h"
#include "base/string_list.h"
#include "base/words.h"

#include <argp.h>
#include <stdarg.h>
#include <string.h>

/* An option with no letter has FIRST_KEY plus its place among the entries. */
enum { KEY_USAGE = 256, FIRST_KEY, SHOWN_COLUMNS = 40 };

typedef struct {
    const hr_option *option;
    void *input;
    int key;
    bool is_given;
} entry;

typedef struct hr_option_parser {
    const hr_option_table *table;
    void *input;
    HR_ARRAY(entry) entries;
    entry operands;
    HR_ARRAY(struct argp_option) rows;
    struct argp_state *state;
} parser;

void hr_option_refuse(const hr_option_use *use, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    argp_error(use->parser->state, "%s", message);
    exit(HR_EXIT_MISUSE);
}

void hr_option_expect(const hr_option_use *use, const char *format, ...)
{
    char wanted[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wanted, sizeof wanted, format, arguments);
    va_end(arguments);
    hr_option_refuse(use, "%s takes %s, not \"%s\"", use->name, wanted,
                     hr_label_of(use->text, SHOWN_COLUMNS).text);
}

bool hr_options_given(const hr_option_use *use, const char *names)
{
    HR_EACH (each, use->parser->entries) {
        const char *name = each->option->name;
        if (each->is_given && name && hr_string_listed(names, name, strlen(name)))
            return true;
    }
    return false;
}

void hr_option_store(const hr_option_use *use, double number)
{
    switch (use->option->type) {
    case HR_MEMBER_BOOL:
        *(bool *)use->value = number != 0;
        break;
    case HR_MEMBER_INT:
        *(int *)use->value = (int)number;
        break;
    case HR_MEMBER_UNSIGNED:
        *(unsigned *)use->value = (unsigned)number;
        break;
    case HR_MEMBER_SIZE:
        *(size_t *)use->value = (size_t)number;
        break;
    case HR_MEMBER_DOUBLE:
        *(double *)use->value = number;
        break;
    case HR_MEMBER_OTHER:
        abort(); /* the row is wrong */
    }
}

void hr_option_one_of_read(const hr_option_use *use)
{
    char *others = NULL;
    const char *last = NULL;
    bool clashes = false;
    HR_EACH (each, use->parser->entries) {
        const hr_option *rival = each->option;
        if (rival->read != use->option->read || (char *)each->input + rival->offset != use->value)
            continue;
        if (last)
            hr_string_append(&others, "%s--%s", others ? ", " : "", last);
        last = rival->name;
        clashes |= each->is_given && rival != use->option;
    }
    if (clashes)
        hr_option_refuse(use, "choose one of %s and --%s", others, last);
    free(others);
    hr_option_store(use, use->option->constant);
}

void hr_option_command_read(const hr_option_use *use)
{
    struct argp_state *state = use->parser->state;
    *(char ***)use->value = state->argv + state->next - 1;
    state->next = state->argc;
}

/* The shared rows come first, so that they do not fall into this table's last group. */
static void table_add(parser *self, const hr_option_table *table, void *input)
{
    if (table->shared)
        table_add(self, table->shared, table->shared_input ? table->shared_input : input);
    if (table->operands.read)
        self->operands = (entry){.option = &table->operands, .input = input};
    for (const hr_option *row = table->rows; row && (row->read || row->doc); row++) {
        int key = 0;
        if (row->read) {
            key = row->letter ? row->letter : FIRST_KEY + (int)self->entries.count;
            HR_PUSH(self->entries, (entry){.option = row, .input = input, .key = key});
        }
        HR_PUSH(self->rows, (struct argp_option){.name = row->name,
                                                 .key = key,
                                                 .arg = row->argument,
                                                 .flags = row->doc ? 0 : OPTION_HIDDEN,
                                                 .doc = row->doc,
                                                 .group = row->group});
        if (row->alias)
            HR_PUSH(self->rows, (struct argp_option){.name = row->alias, .flags = OPTION_ALIAS});
    }
}

static void table_check(parser *self, const hr_option_table *table, void *input)
{
    if (table->shared)
        table_check(self, table->shared, table->shared_input ? table->shared_input : input);
    if (table->check)
        table->check(&(hr_option_use){.input = input, .parser = self});
}

static error_t entry_read(parser *self, entry *given, char *text)
{
    const hr_option *option = given->option;
    char name[64] = {'-', option->letter};
    if (option->name)
        snprintf(name, sizeof name, "--%s", option->name);
    option->read(&(hr_option_use){.option = option,
                                  .name = name,
                                  .text = text,
                                  .value = (char *)given->input + option->offset,
                                  .input = given->input,
                                  .parser = self});
    given->is_given = true;
    return 0;
}

static error_t key_parse(int key, char *text, struct argp_state *state)
{
    parser *self = state->input;
    self->state = state;
    if (key == 'h' || key == '?' || key == KEY_USAGE) {
        setenv("ARGP_HELP_FMT", "no-dup-args-note", 0);
        argp_state_help(state, stdout,
                        key == KEY_USAGE ? ARGP_HELP_USAGE | ARGP_HELP_EXIT_OK
                                         : ARGP_HELP_STD_HELP);
    }
    if (key == ARGP_KEY_END)
        table_check(self, self->table, self->input);
    if (key == ARGP_KEY_ARG && self->operands.option)
        return entry_read(self, &self->operands, text);
    HR_EACH (each, self->entries)
        if (each->key == key)
            return entry_read(self, each, text);
    return ARGP_ERR_UNKNOWN;
}

void hr_options_parse(const hr_option_table *table, int argc, char **argv, void *input)
{
    static const struct argp_option help[] = {
        {.name = "help", .key = 'h', .doc = "Show this help", .group = -1},
        {.key = '?', .flags = OPTION_ALIAS | OPTION_HIDDEN},
        {.name = "usage", .key = KEY_USAGE, .flags = OPTION_HIDDEN}, /* argp's errors name it */
        {0}};
    parser self = {.table = table, .input = input};
    table_add(&self, table, input);
    HR_APPEND(self.rows, help, HR_LENGTH(help));
    bool has_command = self.operands.option && self.operands.option->read == hr_option_command_read;
    const struct argp argp = {.options = self.rows.items,
                              .parser = key_parse,
                              .args_doc = table->usage,
                              .doc = table->doc};
    argp_err_exit_status = HR_EXIT_MISUSE;
    argp_parse(&argp, argc, argv, ARGP_NO_HELP | (has_command ? ARGP_IN_ORDER : 0), NULL, &self);
    free(self.rows.items);
    free(self.entries.items);
}
