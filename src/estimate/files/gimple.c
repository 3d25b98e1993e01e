/* The layout of GCC's dump: each routine's heading, its declarations, and its blocks. */
#include "base/string_list.h"
#include "estimate/files/gimple_reader.h"

#include <ctype.h>
#include <stdlib.h>

#define take hr_gimple_take

typedef enum { BETWEEN, HEADING, DECLARATIONS, BLOCK, SUCCESSORS } section;

typedef struct {
    hr_gimple_reader reader;
    section in;
    int open_braces; /* of a type that is spelt out among the declarations */
    HR_ARRAY(char) line;
    uint32_t jumps[2], jump_count; /* the two ways of the block's `if` */
} dump_reader;

/* Fortran passes constants by address, and only the dump of the original tree has their values. */
static void literals_read(hr_gimple_reader *reader)
{
    if (!reader->dump->original)
        return;
    const char *at = reader->dump->original, *end = at + reader->dump->original_size;
    while ((at = memmem(at, (size_t)(end - at), ") C.", 4)) &&
           memchr(at, '\n', (size_t)(end - at))) {
        char *after, *last;
        uint64_t number = strtoull(at + 4, &after, 10);
        at = after;
        if (!hr_starts_with(after, " = "))
            continue;
        double value = (double)strtoll(after + 3, &last, 10);
        if (*last != ';')
            continue;
        hr_gimple_entry *literal = HR_TABLE_AT(hr_gimple_entry, reader->literals, 0, number);
        literal->number = 1;
        literal->value = value;
    }
}

static const char *number_skip_back(const char *start, const char *at, const char *before)
{
    const char *digits = at;
    while (digits > start && isdigit((unsigned char)digits[-1]))
        digits--;
    size_t length = strlen(before);
    bool found = digits < at && (size_t)(digits - start) >= length &&
                 !memcmp(digits - length, before, length);
    return found ? digits - length : NULL;
}

/* If "[FILE:LINE:COLUMN] " starts here, returns its end. The first of a line is the line's. */
static const char *location_take(hr_gimple_reader *reader, const char *start, const char *end)
{
    if (!strncmp(start, "[0:0] ", 6))
        return start + 6;
    for (const char *close = start + 1; (close = memchr(close, ']', (size_t)(end - close)));
         close++) {
        const char *column_end = number_skip_back(start, close, " discrim ");
        const char *line_end = number_skip_back(start, column_end ? column_end : close, ":");
        const char *file_end = line_end ? number_skip_back(start, line_end, ":") : NULL;
        bool is_path = start[1] == '/';
        if (!is_path && (!file_end || memchr(start + 1, '[', (size_t)(close - start))))
            return NULL;
        if (!file_end || close[1] != ' ')
            continue;
        if (!reader->line) {
            size_t length = (size_t)(file_end - start - 1);
            const char *last = hr_name_text(&reader->code->names, reader->file);
            if (strlen(last) != length || memcmp(last, start + 1, length) != 0)
                reader->file = hr_name_of_bytes(&reader->code->names, start + 1, length);
            reader->line = (int)strtol(file_end + 1, NULL, 10);
        }
        return close + 2;
    }
    return NULL;
}

/* Copies a line without its locations, and points the reader at its first word. */
static void line_load(dump_reader *self, const char *at, const char *end)
{
    self->line.count = 0;
    HR_RESERVE(self->line, (size_t)(end - at) + 1);
    char *out = self->line.items;
    self->reader.line = 0;
    for (bool in_string = false; at < end;) {
        bool may_locate = *at == '[' && !in_string && (out == self->line.items || out[-1] != ']') &&
                          (out == self->line.items || !isalnum((unsigned char)out[-1]));
        const char *after = may_locate ? location_take(&self->reader, at, end) : NULL;
        if (after) {
            at = after;
            continue;
        }
        if (in_string && *at == '\\' && at + 1 < end)
            *out++ = *at++;
        else if (*at == '"')
            in_string = !in_string;
        *out++ = *at++;
    }
    *out = '\0';
    self->reader.at = self->line.items + strspn(self->line.items, " ");
}

/* ;; Function NAME (SYMBOL, funcdef_no=... */
static void routine_start(hr_gimple_reader *reader)
{
    hr_code *code = reader->code;
    const char *open = strstr(reader->at, " ("), *comma = open ? strchr(open, ',') : NULL;
    reader->failed = !comma;
    if (!comma)
        return;
    const char *symbol = open[2] == '*' ? open + 3 : open + 2;
    hr_code_routine *routine = &reader->routine;
    *routine = (hr_code_routine){
        .name = hr_name_of_bytes(&code->names, reader->at, (size_t)(open - reader->at)),
        .symbol = hr_name_of_bytes(&code->names, symbol, (size_t)(comma - symbol)),
        .unit = reader->dump->unit,
        .is_fortran = reader->dump->is_fortran};
    routine->line =
        HR_TABLE_AT(hr_code_symbol, code->symbols, routine->unit + 1, routine->name)->line;
    free(reader->known.entries);
    reader->known = (hr_table){0};
}

/* The list is in the line's last pair of brackets. */
static void parameters_read(hr_gimple_reader *reader)
{
    const char *end = strrchr(reader->at, ')'), *start = end;
    for (int depth = 1; start && depth && start > reader->at;) {
        start--;
        depth -= hr_bracket_step(*start, '(', ')');
    }
    uint32_t index = 0;
    int depth = 0;
    for (const char *at = start ? ++start : NULL; at && at <= end; at++) {
        if (at == end || (*at == ',' && !depth)) {
            hr_gimple_declare(reader, start, at, index++);
            start = at + 2;
        }
        depth += hr_bracket_step(*at, '(', ')');
    }
}

static void declaration_read(dump_reader *self)
{
    const char *start = self->reader.at;
    if (*start == '{' || self->open_braces)
        self->open_braces += hr_bracket_step(*start, '{', '}');
    const char *end = strrchr(start, ';');
    if (self->open_braces || !end)
        return;
    const char *value = strstr(start, " = "), *alias = strstr(start, " [value-expr");
    if (!alias)
        hr_gimple_declare(&self->reader, start, value ? value : end, HR_CODE_NONE);
}

static void block_add(hr_gimple_reader *reader, uint32_t number)
{
    hr_code_routine *routine = &reader->routine;
    hr_code_block block = {.first = (uint32_t)routine->statements.count,
                           .first_successor = (uint32_t)routine->successors.count};
    HR_PUSH(routine->blocks, block);
    hr_gimple_known(reader, HR_KNOWN_BLOCK, number)->number = (uint32_t)routine->blocks.count;
}

/* The dump leaves out the entry, block 0, though the block after it may head a loop. */
static void block_start(dump_reader *self)
{
    hr_code_routine *routine = &self->reader.routine;
    uint32_t number = (uint32_t)strtoul(self->reader.at, NULL, 10);
    if (!routine->blocks.count) {
        block_add(&self->reader, 0);
        HR_PUSH(routine->successors, number);
        routine->blocks.items[0].successor_count = 1;
    }
    block_add(&self->reader, number);
    self->in = BLOCK;
    self->jump_count = 0;
}

static void successor_read(dump_reader *self)
{
    hr_code_routine *routine = &self->reader.routine;
    hr_code_block *block = &routine->blocks.items[routine->blocks.count - 1];
    block->count = (uint32_t)routine->statements.count - block->first;
    const char *at = self->reader.at + strspn(self->reader.at, " ");
    if (isdigit((unsigned char)*at)) {
        HR_PUSH(routine->successors, (uint32_t)strtoul(at, NULL, 10));
        block->successor_count++;
    }
    if (self->jump_count == 2 && block->successor_count == 2)
        memcpy(&routine->successors.items[block->first_successor], self->jumps, sizeof self->jumps);
    self->in = SUCCESSORS;
}

static void block_line_read(dump_reader *self)
{
    hr_gimple_reader *reader = &self->reader;
    size_t length = strlen(reader->at);
    if (take(reader, ";;    succ:") || (self->in == SUCCESSORS && take(reader, ";;  "))) {
        successor_read(self);
    } else if (!length || take(reader, ";;") || !strcmp(reader->at, "else")) {
        return;
    } else if (take(reader, "goto <bb ")) {
        self->jumps[self->jump_count++ % 2] = (uint32_t)strtoul(reader->at, NULL, 10);
    } else if (reader->at == self->line.items && strchr(reader->at, ':')) {
        hr_name label =
            hr_name_of_bytes(&reader->code->names, reader->at, strcspn(reader->at, ":"));
        hr_gimple_known(reader, HR_KNOWN_LABEL, label)->number =
            (uint32_t)reader->routine.blocks.count;
    } else {
        reader->failed |= self->in != BLOCK;
        hr_gimple_statement(reader);
    }
}

static uint32_t block_index(hr_gimple_reader *reader, int kind, double key)
{
    bool is_key = key >= 0 && key <= UINT32_MAX;
    uint32_t number = is_key ? hr_gimple_known(reader, kind, (uint64_t)key)->number : 0;
    reader->failed |= !number;
    return number - 1;
}

static void routine_finish(hr_gimple_reader *reader)
{
    hr_code_routine *routine = &reader->routine;
    HR_EACH (successor, routine->successors)
        *successor = block_index(reader, HR_KNOWN_BLOCK, *successor);
    int first_line = 0;
    HR_EACH (statement, routine->statements) {
        bool merges = statement->action == HR_DO_PHI;
        bool names_blocks = merges || statement->action == HR_DO_SWITCH;
        uint32_t stride = merges ? 2 : 3;
        for (uint32_t i = merges ? 1 : 3; names_blocks && i < statement->count; i += stride) {
            double *block =
                &routine->operands.items[routine->arguments.items[statement->first + i]].value;
            *block = block_index(reader, merges ? HR_KNOWN_BLOCK : HR_KNOWN_LABEL, *block);
        }
        if (statement->line && !first_line) {
            routine->file = statement->file;
            first_line = statement->line;
        }
    }
    routine->line = routine->line ? routine->line : first_line;
    reader->failed |= !routine->blocks.count;
    hr_gimple_ambiguous_types_resolve(reader);
    HR_PUSH(reader->code->routines, *routine);
    *routine = (hr_code_routine){0};
}

static void line_read(dump_reader *self)
{
    hr_gimple_reader *reader = &self->reader;
    bool is_flush = reader->at == self->line.items;
    if (self->in == BETWEEN) {
        reader->failed |= !strcmp(reader->at, "{");
        if (take(reader, ";; Function ")) {
            routine_start(reader);
            self->in = HEADING;
        }
    } else if (self->in == HEADING) {
        if (!strcmp(reader->at, "{"))
            self->in = DECLARATIONS;
        else if (!take(reader, "__attribute__") && !take(reader, ";;"))
            parameters_read(reader);
    } else if (is_flush && !self->open_braces && !strcmp(reader->at, "}")) {
        routine_finish(reader);
        self->in = BETWEEN;
    } else if (take(reader, ";;   basic block ")) {
        block_start(self);
    } else if (self->in == DECLARATIONS) {
        declaration_read(self);
    } else {
        block_line_read(self);
    }
}

bool hr_gimple_read(const hr_gimple_dump *dump, hr_code *code, hr_error *error)
{
    dump_reader self = {.reader = {.dump = dump, .code = code}};
    hr_gimple_reader *reader = &self.reader;
    literals_read(reader);
    const char *end = dump->text + dump->size;
    for (const char *at = dump->text; at < end && !reader->failed;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        if (!stop)
            break;
        line_load(&self, at, stop);
        line_read(&self);
        at = stop + 1;
    }
    bool ok = !reader->failed && self.in == BETWEEN;
    if (!ok) {
        char *place =
            reader->line
                ? hr_string_format("%s:%d", hr_name_text(&code->names, reader->file), reader->line)
                : hr_string_copy(dump->source);
        const char *text = self.line.items ? self.line.items : "";
        hr_error_set(error,
                     "%s: the compiler describes this in a way that Headroom does not understand "
                     "(\"%.200s\"); name a GCC from 11 to 16 with --cc or --fc",
                     place, text + strspn(text, " "));
        free(place);
        HR_PUSH(code->routines, reader->routine);
    }
    free(self.line.items);
    free(reader->known.entries);
    free(reader->literals.entries);
    free(reader->ambiguous.items);
    return ok;
}
