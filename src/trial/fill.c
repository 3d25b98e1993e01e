#include "trial/fill.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_FORMULA = 256 };    /* which also bounds the parser's depth */
enum { LONGEST_WORD = 128 << 10 }; /* that Linux passes to a program */

size_t hr_fill_name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

/* The shorter side of the squarest grid of n tiles. */
static double side(double n)
{
    if (!(n >= 1 && n <= HR_MOST_CORES) || n != floor(n))
        return NAN;
    int divisor = (int)sqrt(n);
    while ((int)n % divisor)
        divisor--;
    return divisor;
}

static const struct {
    const char *name;
    double (*apply)(double);
} functions[] = {{"sqrt", sqrt}, {"cbrt", cbrt},   {"log2", log2}, {"round", round},
                 {"ceil", ceil}, {"floor", floor}, {"side", side}};

typedef struct {
    const char *at;
    const hr_settings *names;
    bool malformed, has_known; /* without a known name, it is not ours */
    hr_error fault;            /* empty if there is none */
} formula;

static bool take(formula *f, char character)
{
    f->at += strspn(f->at, " ");
    bool found = *f->at == character;
    f->at += found;
    return found;
}

static double sum(formula *f);

static double bracketed(formula *f)
{
    double value = sum(f);
    f->malformed |= !take(f, ')');
    return value;
}

static double named(formula *f, const char *name)
{
    for (size_t i = 0; i < HR_LENGTH(functions); i++)
        if (strcmp(name, functions[i].name) == 0 && take(f, '('))
            return functions[i].apply(bracketed(f));
    const char *text = hr_settings_get(f->names, name);
    if (!text) {
        hr_error_set(&f->fault, "%s is not ranks, threads, cores or an earlier --param", name);
        return NAN;
    }
    f->has_known = true;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end)
        hr_error_set(&f->fault, "%s is not a number", name);
    return value;
}

static double operand(formula *f)
{
    if (take(f, '('))
        return bracketed(f);
    size_t length = hr_fill_name_length(f->at);
    if (length) {
        char *name = hr_string_format("%.*s", (int)length, f->at);
        f->at += length;
        double value = named(f, name);
        free(name);
        return value;
    }
    char *end;
    double value = strtod(f->at, &end);
    f->malformed |= end == f->at;
    f->at = end;
    return value;
}

static double power(formula *f)
{
    if (take(f, '-'))
        return -power(f);
    double base = operand(f);
    return take(f, '^') ? pow(base, power(f)) : base;
}

static double product(formula *f)
{
    double value = power(f);
    for (bool times; (times = take(f, '*')) || take(f, '/');)
        value = times ? value * power(f) : value / power(f);
    return value;
}

static double sum(formula *f)
{
    double value = product(f);
    for (bool plus; (plus = take(f, '+')) || take(f, '-');)
        value += plus ? product(f) : -product(f);
    return value;
}

/* What stands for `inside` in braces; NULL if it stays. */
static bool placeholder_fill(const char *inside, const hr_settings *names, hr_fill_kind kind,
                             char **filled, hr_error *error)
{
    const char *text = hr_settings_get(names, inside);
    *filled = text ? hr_string_copy(text) : NULL;
    if (text)
        return true;
    formula f = {.at = inside, .names = names};
    double value = sum(&f);
    bool is_name = !inside[hr_fill_name_length(inside)];
    if (f.malformed || *f.at || !(f.has_known || (is_name && kind == HR_FILL_WORD)))
        return true;
    if (*f.fault.message || !isfinite(value))
        return hr_fail(error, "{%s}: %s; to keep the braces, write {{%s}}", inside,
                       *f.fault.message ? f.fault.message : "it has no finite value", inside);
    bool whole = fabs(value) < 1e18 && fabs(value - round(value)) <= 1e-12 * fabs(value);
    *filled = whole ? hr_string_format("%lld", llround(value)) : hr_string_format("%.15g", value);
    return true;
}

/* Finds the next braces with none between them, and the length of what is. */
static const char *braces_next(const char *text, const char *from, size_t *length)
{
    for (const char *open = from; (open = strchr(open, '{')); open++) {
        *length = strcspn(open + 1, "{}\n");
        if (open[1 + *length] == '}' && *length && *length <= LONGEST_FORMULA &&
            (open == text || open[-1] != '$'))
            return open;
    }
    return NULL;
}

char *hr_fill(const char *text, const hr_settings *names, hr_fill_kind kind, hr_error *error)
{
    HR_ARRAY(char) out = {0};
    const char *done = text;
    size_t length;
    bool ok = true;
    for (const char *open = text; ok && (open = braces_next(text, open, &length));
         open += length + 2) {
        char *inside = hr_string_format("%.*s", (int)length, open + 1), *filled;
        ok = placeholder_fill(inside, names, kind, &filled, error);
        if ((filled || !ok) && open > done && open[-1] == '{' && open[length + 2] == '}') {
            HR_APPEND(out, done, (size_t)(open - done));
            HR_APPEND(out, open + 1, length + 1);
            done = open + length + 3;
            ok = true;
        } else if (filled) {
            HR_APPEND(out, done, (size_t)(open - done));
            HR_APPEND(out, filled, strlen(filled));
            done = open + length + 2;
        }
        free(filled);
        free(inside);
        ok = ok && (kind == HR_FILL_FILE || out.count < LONGEST_WORD ||
                    hr_fail(error, "%.40s: filled in, it is over the limit of 128 KiB", text));
    }
    HR_APPEND(out, done, strlen(done) + 1);
    if (!ok)
        free(out.items);
    return ok ? out.items : NULL;
}

bool hr_fill_mentions(const char *text, const char *name)
{
    size_t length;
    for (const char *open = text; (open = braces_next(text, open, &length)); open++) {
        for (const char *at = open + 1; at <= open + length; at++) {
            size_t found = hr_fill_name_length(at);
            if (found == strlen(name) && strncmp(at, name, found) == 0)
                return true;
            at += found;
        }
    }
    return false;
}

static void count_put(hr_settings *names, const char *name, int count)
{
    char *value = hr_string_format("%d", count);
    hr_settings_put(names, name, value);
    free(value);
}

bool hr_fill_names(const hr_configuration *configuration, hr_settings *names, hr_error *error)
{
    *names = (hr_settings){0};
    count_put(names, "ranks", configuration->ranks);
    count_put(names, "threads", configuration->threads);
    count_put(names, "cores", hr_configuration_cores(configuration));
    HR_EACH (parameter, configuration->parameters) {
        char *value = hr_fill(parameter->value, names, HR_FILL_WORD, error);
        if (!value)
            return false;
        hr_settings_put(names, parameter->name, value);
        free(value);
    }
    return true;
}
