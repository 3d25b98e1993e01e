/* The DO loops of Fortran, in either form. Of each `#if`, all branches are read; if the loops then
 * do not close, only the first. */
#include "launch/symbols/source_loops.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_COLUMNS = 5, LAST_COLUMN = 72 };

static const char DIGITS[] = "0123456789", NAME[] = "abcdefghijklmnopqrstuvwxyz0123456789_";

typedef struct {
    uint32_t index;
    unsigned long label; /* of its last statement, or 0 */
} open_loop;

typedef struct {
    bool is_fixed_form, first_branches_only, is_broken;
    int skipped_ifs;
    HR_ARRAY(char) statement; /* so far: in lower case, without blanks and the text of strings */
    int quote;                /* that began a string which is open, or 0 */
    bool continues;           /* the last line ended in an ampersand */
    uint32_t first_line, line, last_line; /* of the statement's directives, start and end */
    uint32_t directive_line;              /* the first since that, or 0 */
    HR_ARRAY(open_loop) open;
    hr_source_loops loops;
} reader;

/* Blanks mean nothing in fixed form, so only a comma tells `do 10 i=1,5` from `do10i=1.5`. */
static bool is_do(const char *text)
{
    if (!hr_starts_with(text, "do"))
        return false;
    const char *rest = text + 2 + strspn(text + 2, DIGITS);
    rest += *rest == ',' ? 1 : 0;
    bool assigns = false;
    int depth = 0;
    for (const char *at = rest; *at; at++) {
        if (*at == '(' || *at == '[')
            depth++;
        else if (*at == ')' || *at == ']')
            depth--;
        else if (depth == 0 && *at == ',' && assigns)
            return rest[strspn(rest, NAME)] == '=' && !strstr(rest, "::");
        assigns |= depth == 0 && *at == '=';
    }
    return !assigns &&
           (!*rest || hr_starts_with(rest, "while(") || hr_starts_with(rest, "concurrent("));
}

static void loop_open(reader *self, unsigned long label)
{
    uint32_t index = (uint32_t)self->loops.count;
    uint32_t parent =
        self->open.count ? self->open.items[self->open.count - 1].index : HR_NO_SOURCE_LOOP;
    HR_PUSH(self->loops,
            (hr_source_loop){.first_line = self->first_line, .line = self->line, .parent = parent});
    HR_PUSH(self->open, (open_loop){index, label});
}

static void loop_close(reader *self)
{
    self->is_broken |= self->open.count == 0;
    if (self->open.count)
        self->loops.items[self->open.items[--self->open.count].index].last_line = self->last_line;
}

static bool ends_at(const reader *self, unsigned long label)
{
    return label && self->open.count && self->open.items[self->open.count - 1].label == label;
}

static unsigned long label_of(const char *text)
{
    return isdigit((unsigned char)*text) ? strtoul(text, NULL, 10) : 0;
}

static void statement_end(reader *self)
{
    HR_PUSH(self->statement, '\0');
    const char *text = self->statement.items;
    unsigned long label = label_of(text);
    text += strspn(text, DIGITS);
    size_t name_length = strspn(text, NAME);
    if (text[name_length] == ':')
        text += name_length + 1;
    if (is_do(text))
        loop_open(self, label_of(text + 2));
    else if (!ends_at(self, label) && hr_starts_with(text, "enddo") && !text[strspn(text, NAME)])
        loop_close(self);
    while (ends_at(self, label))
        loop_close(self);
    self->statement.count = 0;
    self->quote = 0;
}

static void character_add(reader *self, char character, uint32_t line)
{
    if (self->statement.count == 0) {
        self->first_line = self->directive_line ? self->directive_line : line;
        self->line = line;
    }
    self->directive_line = 0;
    self->last_line = line;
    HR_PUSH(self->statement, (char)tolower((unsigned char)character));
}

static void code_add(reader *self, const char *at, const char *end, uint32_t line)
{
    for (; at < end && (self->quote || *at != '!'); at++) {
        if (!isgraph((unsigned char)*at))
            continue;
        self->continues = *at == '&';
        if (self->quote) {
            self->quote = *at == self->quote ? 0 : self->quote;
        } else if (*at == ';') {
            statement_end(self);
        } else if (*at != '&') {
            self->quote = *at == '"' || *at == '\'' ? *at : 0;
            character_add(self, *at, line);
        }
    }
}

/* After a tab, a digit marks a continuation. The last column may have been raised for the compiler,
 * so only what looks like a sequence number is dropped. */
static void fixed_line_add(reader *self, const char *at, const char *end, uint32_t line)
{
    size_t length = (size_t)(end - at);
    const char *tab = memchr(at, '\t', length <= LABEL_COLUMNS ? length : LABEL_COLUMNS + 1);
    const char *mark = NULL;
    if (tab && tab + 1 < end && tab[1] >= '1' && tab[1] <= '9')
        mark = tab + 1;
    else if (!tab && length > LABEL_COLUMNS && !strchr(" 0", at[LABEL_COLUMNS]))
        mark = at + LABEL_COLUMNS;
    if (!tab && length > LAST_COLUMN && at[LAST_COLUMN - 1] == ' ')
        end = at + LAST_COLUMN;
    if (!mark)
        statement_end(self);
    code_add(self, mark ? mark + 1 : at, end, line);
}

static const char *blanks_skip(const char *at, const char *end)
{
    while (at < end && !isgraph((unsigned char)*at))
        at++;
    return at;
}

static bool begins(const char *at, const char *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && strncasecmp(at, text, strlen(text)) == 0;
}

static void condition_follow(reader *self, const char *word, const char *end)
{
    if (self->skipped_ifs && begins(word, end, "endif"))
        self->skipped_ifs--;
    else if (self->first_branches_only && begins(word, end, self->skipped_ifs ? "if" : "el"))
        self->skipped_ifs++;
}

static void line_add(reader *self, const char *at, const char *end, uint32_t line)
{
    const char *first = blanks_skip(at, end);
    bool marks_continuation = self->is_fixed_form && first == at + LABEL_COLUMNS;
    if (first < end && *first == '#' && !marks_continuation) {
        condition_follow(self, blanks_skip(first + 1, end), end);
    } else if (first == end || self->skipped_ifs) {
        return;
    } else if ((*first == '!' && !marks_continuation) ||
               (self->is_fixed_form && strchr("cCdD*", *at))) {
        if (begins(first + 1, end, "$omp end"))
            self->directive_line = 0;
        else if (begins(first + 1, end, "$omp") && !self->directive_line)
            self->directive_line = line;
    } else if (self->is_fixed_form) {
        fixed_line_add(self, at, end, line);
    } else {
        code_add(self, first, end, line);
        if (!self->continues)
            statement_end(self);
    }
}

static bool text_read(reader *self, const char *at, const char *end)
{
    for (uint32_t line = 1; at < end; line++) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        line_add(self, at, newline ? newline : end, line);
        at = newline ? newline + 1 : end;
    }
    statement_end(self);
    bool closes = !self->is_broken && self->open.count == 0;
    if (!closes) {
        free(self->loops.items);
        self->loops = (hr_source_loops){0};
    }
    free(self->statement.items);
    free(self->open.items);
    return closes;
}

hr_source_loops hr_fortran_loops_find(const char *text, size_t size, bool is_fixed_form)
{
    reader self = {.is_fixed_form = is_fixed_form};
    if (!text_read(&self, text, text + size)) {
        self = (reader){.is_fixed_form = is_fixed_form, .first_branches_only = true};
        text_read(&self, text, text + size);
    }
    return self.loops;
}
