#include "bench/files/bodies_file.h"

#include "base/array.h"
#include "base/files/text_reader.h"
#include "base/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_LINE = 1 << 14, MOST_COLUMNS = 256, VALUES = 7, NEEDED = 4 };

static const char *const names[VALUES] = {"mass", "x", "y", "z", "vx", "vy", "vz"};
static const char snapshot_mark[] = "# headroom nbody snapshot:";

typedef struct {
    hr_text_reader text;
    int columns; /* 0 until the first row */
    char separator;
    int places[VALUES]; /* each value's column, or -1 */
    char *cells[MOST_COLUMNS];
} reader;

static bool refuse(const reader *self, const char *text, const char *why)
{
    char *shown = hr_words_printable(text, 40);
    hr_text_error_set(&self->text, "\"%s\" %s", shown, why);
    free(shown);
    return false;
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t\"");
    for (char *end = text + strlen(text); end > text && strchr(" \t\"", end[-1]);)
        *--end = 0;
    return text;
}

/* Returns the number of cells, of which the first MOST_COLUMNS are kept. */
static int cells_split(reader *self, char *line)
{
    int count = 0;
    bool quoted = false;
    for (char *at = line, *cell = line; cell; at++) {
        quoted ^= *at == '"';
        if (*at && (*at != self->separator || quoted))
            continue;
        char *next = *at ? at + 1 : NULL;
        *at = 0;
        if (count < MOST_COLUMNS)
            self->cells[count] = trimmed(cell);
        count++;
        cell = next;
    }
    return count;
}

static bool number_read(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end;
}

static bool header_read(reader *self)
{
    for (int k = 0; k < VALUES; k++) {
        self->places[k] = -1;
        for (int column = 0; column < self->columns; column++) {
            const char *cell = self->cells[column];
            if (strcasecmp(cell, names[k]) != 0 && (k || strcasecmp(cell, "m") != 0))
                continue;
            if (self->places[k] >= 0)
                return refuse(self, cell, "names a second column; remove one");
            self->places[k] = column;
        }
        if (k < NEEDED && self->places[k] < 0)
            return refuse(self, names[k],
                          "is not among the columns; start with the line mass,x,y,z,vx,vy,vz, and "
                          "put # before any title");
    }
    return true;
}

static bool body_read(const reader *self, hr_particle *body)
{
    double values[VALUES] = {0};
    if (strcasecmp(self->cells[0], "total") == 0 || strcasecmp(self->cells[0], "sum") == 0)
        return refuse(self, self->cells[0], "marks a row of totals, not a body; remove it");
    for (int k = 0; k < VALUES; k++) {
        if (self->places[k] < 0)
            continue;
        const char *cell = self->cells[self->places[k]];
        if (strchr(cell, ','))
            return refuse(self, cell, "has a comma in a number; write it as in 1234.5");
        if (!number_read(cell, &values[k]) || !isfinite(values[k]))
            return refuse(self, cell, "is not a finite number; correct or remove this body");
        if (fabs(values[k]) > HR_BODIES_LARGEST)
            return refuse(self, cell, "is beyond 1e60; use larger units");
        if (k == 0 && values[k] < 0)
            return refuse(self, cell, "is a negative mass; use 0 or more");
    }
    *body = (hr_particle){
        values[0], {values[1], values[2], values[3]}, {values[4], values[5], values[6]}};
    return true;
}

/* The first row names the columns, unless it starts with a number. */
static bool row_read(reader *self, char *line, hr_particle *body, bool *is_body)
{
    if (!self->columns && strchr(line, ','))
        self->separator = ',';
    else if (!self->columns)
        self->separator = strchr(line, ';') ? ';' : '\t';
    int columns = cells_split(self, line);
    double number;
    *is_body = self->columns || number_read(self->cells[0], &number);
    if (!self->columns && columns <= MOST_COLUMNS) {
        self->columns = *is_body && columns != NEEDED ? VALUES : columns;
        for (int k = 0; k < VALUES; k++)
            self->places[k] = k < columns ? k : -1;
    }
    if (columns != self->columns)
        return hr_text_fail(&self->text, "this line has %d values, not %d; part them by commas",
                            columns, self->columns ? self->columns : VALUES);
    return *is_body ? body_read(self, body) : header_read(self);
}

static bool state_read(const reader *self, const char *line, hr_bodies_state *state)
{
    const struct {
        const char *key;
        double *value, least, most;
    } fields[] = {{" bodies=", &state->bodies, 1, 1e15},
                  {" step=", &state->step, 0, 1e15},
                  {" time=", &state->time, -1e100, 1e100},
                  {" dt=", &state->dt, -HR_BODIES_LARGEST, HR_BODIES_LARGEST},
                  {" softening=", &state->softening, 0, HR_BODIES_LARGEST}};
    for (size_t i = 0; i < HR_LENGTH(fields); i++) {
        const char *at = strstr(line, fields[i].key), *start = at ? at + strlen(fields[i].key) : "";
        char *end;
        double value = *fields[i].value = strtod(start, &end);
        if (end == start || (*end && *end != ' ') ||
            !(value >= fields[i].least && value <= fields[i].most))
            return refuse(self, fields[i].key + 1, "is damaged; correct it, or remove this line");
    }
    return true;
}

static bool line_copy(const hr_text_reader *text, char line[LONGEST_LINE])
{
    size_t length = 0;
    for (const char *at = text->at; at < text->end && *at != '\n' && *at != '\r'; at++) {
        if (!*at || length == LONGEST_LINE - 1)
            return hr_text_fail(text, "this line is %s; save the bodies as CSV in UTF-8",
                                *at ? "over the limit of 16 KiB" : "not text");
        line[length++] = *at;
    }
    line[length] = 0;
    return true;
}

/* A spreadsheet's error, such as #DIV/0! or #N/A, is no remark. */
static bool is_row(const char *line)
{
    if (*line != '#')
        return line[strspn(line, ",; \t")];
    size_t word = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return word >= 3 && (strspn(line + 1 + word, "!?") || !strncmp(line, "#N/A", 4));
}

static bool lines_read(reader *self, bool (*take)(void *, const hr_particle *), void *context,
                       hr_bodies_state *state)
{
    hr_text_reader *text = &self->text;
    char buffer[LONGEST_LINE] = "";
    size_t count = 0;
    bool cut = false;
    while (hr_text_line_next(text)) {
        if (!line_copy(text, buffer))
            return false;
        text->at += strlen(buffer);
        char *line = buffer + (strncmp(buffer, "\xef\xbb\xbf", 3) ? 0 : 3);
        line += strspn(line, " \t");
        hr_particle body;
        bool is_body = false;
        if (!strncmp(line, snapshot_mark, sizeof snapshot_mark - 1) &&
            !state_read(self, line, state))
            return false;
        if (is_row(line) && !row_read(self, line, &body, &is_body))
            return false;
        if (is_body && !take(context, &body))
            return hr_text_fail(text, "memory holds no more bodies; use more nodes");
        count += is_body;
        cut = is_body && text->at == text->end;
    }
    text->line -= cut;
    if (!isnan(state->bodies) && (cut || state->bodies != (double)count))
        return hr_text_fail(text,
                            "the snapshot has %zu whole bodies, not %.0f; if that is meant, remove "
                            "its first line",
                            count - cut, state->bodies);
    return count ||
           hr_fail(text->error, "%s has no bodies; give each a line of mass,x,y,z,vx,vy,vz",
                   text->path);
}

bool hr_bodies_file_read(const char *path, bool (*take)(void *context, const hr_particle *body),
                         void *context, hr_bodies_state *state, hr_error *error)
{
    *state = (hr_bodies_state){NAN, NAN, NAN, NAN, NAN};
    reader self = {0};
    if (!hr_text_open(&self.text, path, SIZE_MAX, error))
        return false;
    bool ok = lines_read(&self, take, context, state);
    hr_text_close(&self.text);
    return ok;
}

void hr_bodies_head_write(FILE *out, const hr_bodies_state *state)
{
    fprintf(out, "%s bodies=%.0f step=%.0f time=%.17g dt=%.17g softening=%.17g\n", snapshot_mark,
            state->bodies, state->step, state->time, state->dt, state->softening);
    for (int k = 0; k < VALUES; k++)
        fprintf(out, "%s%c", names[k], k < VALUES - 1 ? ',' : '\n');
}

void hr_body_write(FILE *out, const hr_particle *body)
{
    const double *x = body->position, *v = body->velocity;
    fprintf(out, "%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,%.17g\n", body->mass, x[0], x[1], x[2], v[0],
            v[1], v[2]);
}
