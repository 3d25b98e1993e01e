/* The loops of C and C++. Of each `#if`, all branches are read; if the braces then do not match,
 * only the first. */
#include "launch/symbols/source_loops.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 400, END = 0, WORD = 'w', LITERAL = '"' };

typedef struct {
    char kind; /* one of the above, or a mark such as '{' */
    const char *start;
    size_t length;
    uint32_t line;
    uint32_t first_line; /* of OpenMP's pragmas before it, or its own */
} token;

typedef struct {
    const char *at, *end;
    uint32_t line;
    bool first_branches_only, is_broken;
    int skipped_ifs; /* how many that are open began in, or with, a branch that is left out */
    token next;
    uint32_t taken_line; /* of the token before that */
    int depth;
    uint32_t open_loop;
    hr_source_loops loops;
} reader;

static bool comes(const reader *self, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(self->end - self->at) >= length && memcmp(self->at, text, length) == 0;
}

static void step(reader *self)
{
    if (self->at < self->end && *self->at++ == '\n')
        self->line++;
}

static void skip_past(reader *self, const char *closer)
{
    while (self->at < self->end && !comes(self, closer))
        step(self);
    for (; *closer; closer++)
        step(self);
}

/* Stops after the closer, or at the end of a line that is not continued. */
static void skip_in_line(reader *self, char closer)
{
    while (self->at < self->end && *self->at != '\n') {
        char passed = *self->at++;
        if (passed == closer)
            return;
        if (passed == '\\' && comes(self, "\r"))
            step(self);
        if (passed == '\\')
            step(self);
        else if (closer == '#' && passed == '/' && comes(self, "*"))
            skip_past(self, "*/");
    }
}

/* Returns whether it was a pragma of OpenMP. */
static bool directive_skip(reader *self)
{
    do
        step(self);
    while (comes(self, " ") || comes(self, "\t"));
    bool is_pragma = comes(self, "pragma omp");
    if (self->skipped_ifs == 1 && !self->first_branches_only && comes(self, "el"))
        self->skipped_ifs = 0;
    else if (self->skipped_ifs && comes(self, "endif"))
        self->skipped_ifs--;
    else if (comes(self, self->skipped_ifs ? "if" : "if 0") ||
             (!self->skipped_ifs && self->first_branches_only && comes(self, "el")))
        self->skipped_ifs++;
    while (self->at < self->end && *self->at != '\n')
        skip_in_line(self, '#');
    return is_pragma;
}

static bool is_in_word(const reader *self, bool is_number)
{
    return self->at < self->end && (isalnum((unsigned char)*self->at) || *self->at == '_' ||
                                    (is_number && *self->at == '\''));
}

static token token_read(reader *self)
{
    token found = {.kind = *self->at, .start = self->at, .line = self->line};
    if (comes(self, "R\"(")) {
        found.kind = LITERAL;
        skip_past(self, ")\"");
    } else if (is_in_word(self, false)) {
        found.kind = WORD;
        while (is_in_word(self, isdigit((unsigned char)*found.start)))
            self->at++;
    } else if (*self->at++ == '"' || found.kind == '\'') {
        skip_in_line(self, found.kind);
        found.kind = LITERAL;
    }
    found.length = (size_t)(self->at - found.start);
    return found;
}

/* Returns the token that was next. */
static token take(reader *self)
{
    token taken = self->next;
    self->taken_line = taken.line;
    self->next = (token){.kind = END, .line = self->line};
    uint32_t pragma_line = 0;
    while (self->at < self->end && self->next.kind == END) {
        uint32_t line = self->line;
        if (*self->at == '#') {
            if (directive_skip(self) && !pragma_line)
                pragma_line = line;
        } else if (*self->at == '/' && comes(self, "//")) {
            skip_in_line(self, '\n');
        } else if (*self->at == '/' && comes(self, "/*")) {
            self->at += 2;
            skip_past(self, "*/");
        } else if (self->skipped_ifs || (unsigned char)*self->at <= ' ') {
            step(self);
        } else {
            self->next = token_read(self);
            self->next.first_line = pragma_line ? pragma_line : line;
        }
    }
    return taken;
}

static bool is_word(token word, const char *list)
{
    return word.kind == WORD && hr_string_listed(list, word.start, word.length);
}

static void statement_read(reader *self);

/* Reads on to the closer of a bracket that was just taken. A lambda may have loops in any. */
// NOLINTNEXTLINE(misc-no-recursion): to MOST_DEPTH
static void group_read(reader *self, char closer)
{
    while (!self->is_broken && self->next.kind != closer)
        statement_read(self);
    take(self);
}

// NOLINTNEXTLINE(misc-no-recursion): to MOST_DEPTH
static void condition_read(reader *self)
{
    while (self->next.kind == WORD) /* if constexpr */
        take(self);
    if (self->next.kind == '(') {
        take(self);
        group_read(self, ')');
    }
}

// NOLINTNEXTLINE(misc-no-recursion): to MOST_DEPTH
static void loop_read(reader *self)
{
    token word = take(self);
    bool tests_last = is_word(word, "do");
    if (!tests_last && self->next.kind != '(')
        return; /* a word in a macro's argument, as in OMP(parallel for) */
    uint32_t index = (uint32_t)self->loops.count, parent = self->open_loop;
    HR_PUSH(self->loops,
            (hr_source_loop){.first_line = word.first_line, .line = word.line, .parent = parent});
    self->open_loop = index;
    if (!tests_last)
        condition_read(self);
    statement_read(self);
    if (tests_last && is_word(self->next, "while"))
        condition_read(self);
    self->loops.items[index].last_line = self->taken_line;
    self->open_loop = parent;
}

/* A chain of `else if` may be longer than MOST_DEPTH. */
// NOLINTNEXTLINE(misc-no-recursion): to MOST_DEPTH
static void choice_read(reader *self)
{
    do {
        condition_read(self);
        if (self->next.kind != ')')
            statement_read(self);
        if (!is_word(self->next, "else"))
            return;
        take(self);
    } while (is_word(self->next, "if"));
    statement_read(self);
}

/* Ends after a semicolon or a block, or before a closing bracket. */
// NOLINTNEXTLINE(misc-no-recursion): to MOST_DEPTH
static void statement_read(reader *self)
{
    self->is_broken |= ++self->depth > MOST_DEPTH || strchr(")}", self->next.kind);
    for (bool ended = false; !ended && !self->is_broken && !strchr(")}", self->next.kind);) {
        ended = true;
        if (is_word(self->next, "for while do")) {
            loop_read(self);
        } else if (is_word(self->next, "if")) {
            choice_read(self);
        } else {
            char kind = take(self).kind;
            if (kind == '(' || kind == '{')
                group_read(self, kind == '(' ? ')' : '}');
            ended = kind == ';' || kind == '{';
        }
    }
    self->depth--;
}

static bool text_read(reader *self)
{
    take(self);
    while (!self->is_broken && self->next.kind != END)
        statement_read(self);
    if (self->is_broken) {
        free(self->loops.items);
        self->loops = (hr_source_loops){0};
    }
    return !self->is_broken;
}

hr_source_loops hr_c_loops_find(const char *text, size_t size)
{
    const reader start = {
        .at = text, .end = text + size, .line = 1, .open_loop = HR_NO_SOURCE_LOOP};
    reader self = start;
    if (!text_read(&self)) {
        self = start;
        self.first_branches_only = true;
        text_read(&self);
    }
    return self.loops;
}
