#include "base/secrets.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define OPERATORS ";&|()<>`"

/* A name is a secret's if it ends in one of the first, or its last word is one of the second;
 * unless the word before that is one of the third. */
static const char SECRET_ENDINGS[] =
    "token password passwd passphrase secret secrets credential credentials authorization cookie "
    "apikey accesskey secretkey privatekey licensekey";
static const char SECRET_WORDS[] = "key pass pwd auth";
static const char INNOCENT_WORDS[] = "no ask use max min num per bos eos pad stop sort group hash "
                                     "cache primary foreign partition public";

/* A stretch of one word. */
typedef struct {
    const char *start, *end;
} span;

typedef struct {
    char *const *words;
    size_t word;
    int depth; /* of commands quoted within commands */
    hr_secrets found;
} scanner;

static size_t length_of(span text)
{
    return (size_t)(text.end - text.start);
}

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static const char *first_among(span text, const char *set)
{
    while (text.start < text.end && !is_among(*text.start, set))
        text.start++;
    return text.start;
}

static bool starts_with(span text, const char *prefix)
{
    return length_of(text) >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || is_among(c, "_-.");
}

static bool is_name(span text)
{
    for (const char *at = text.start; at < text.end; at++)
        if (!is_name_character(*at))
            return false;
    return text.start < text.end;
}

static span unquoted(span text)
{
    if (length_of(text) >= 2 && is_among(*text.start, "'\"") && text.end[-1] == *text.start)
        return (span){text.start + 1, text.end - 1};
    return text;
}

/* Takes one of the listed endings off the name, if it has one. Words part at what is no letter,
 * and as in camelCase. */
static bool ending_take(span *name, const char *list, bool whole_word)
{
    const char *end = name->end;
    while (end > name->start && !isalpha((unsigned char)end[-1]))
        end--;
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' ')) {
        if (length > (size_t)(end - name->start) || strncasecmp(end - length, list, length) != 0)
            continue;
        const char *at = end - length;
        if (!whole_word || at == name->start || !isalpha((unsigned char)at[-1]) ||
            (islower((unsigned char)at[-1]) && isupper((unsigned char)*at))) {
            name->end = at;
            return true;
        }
    }
    return false;
}

/* "2", as in --pass 2. */
static bool is_small_number(span text)
{
    return length_of(text) <= 2 && isdigit((unsigned char)*text.start) &&
           isdigit((unsigned char)text.end[-1]);
}

/* {NAME} of a trial, or $NAME, ${NAME} and the start of $(COMMAND) where a shell reads them. */
static bool is_reference(const scanner *self, span text)
{
    bool expands = self->depth > 0 && *text.start == '$' && *text.end != '\'';
    text.start += expands;
    if (length_of(text) > 2 && *text.start == '{' && text.end[-1] == '}')
        return is_name((span){text.start + 1, text.end - 1});
    return expands && (is_name(text) || *text.start == '(');
}

static bool is_secret(const scanner *self, span name, span value)
{
    if (value.start == value.end || is_reference(self, value))
        return false;
    if (length_of(name) == 3 && starts_with(name, "PWD"))
        return false;
    name.start += starts_with(name, "-D") ? 2 : 0;
    return (ending_take(&name, SECRET_ENDINGS, false) ||
            (ending_take(&name, SECRET_WORDS, true) && !is_small_number(value))) &&
           !ending_take(&name, INNOCENT_WORDS, true);
}

static void secret_add(scanner *self, span value)
{
    const char *word = self->words[self->word];
    HR_PUSH(self->found,
            (hr_secret){self->word, (size_t)(value.start - word), (size_t)(value.end - word)});
}

/* Takes the password from what follows "://", and returns where to go on. */
static const char *url_scan(scanner *self, span rest)
{
    rest.end = first_among(rest, "/" BLANKS);
    const char *colon = first_among(rest, ":"), *host = memrchr(rest.start, '@', length_of(rest));
    if (!host || colon + 1 >= host || is_reference(self, (span){colon + 1, host}))
        return rest.start;
    secret_add(self, (span){colon + 1, host});
    return host;
}

/* The value after NAME= or a header's NAME: ends with the word, or at a query's next field. */
static span value_of(span word, span name)
{
    span value = {name.end + 1, word.end};
    if (name.start > word.start && is_among(name.start[-1], "?&"))
        value.end = first_among(value, "&'\"" BLANKS);
    while (*name.end == ':' && value.start < value.end && *value.start == ' ')
        value.start++;
    bool in_quotes = name.start > word.start && is_among(name.start[-1], "'\"");
    if (in_quotes && value.start < value.end && value.end[-1] == name.start[-1])
        value.end--;
    return unquoted(value);
}

static void script_scan(scanner *self, span script);

/* From a blank on, the word is read as a command of its own, as in --launcher 'env KEY=1 srun'. */
static void word_scan(scanner *self, span word)
{
    const char *name_start = word.start, *script_start = word.start;
    for (const char *at = word.start; at < word.end; at++) {
        span name = {name_start, at}, rest = {at, word.end};
        if (is_name_character(*at))
            continue;
        if (is_among(*at, BLANKS)) {
            bool closes = script_start > word.start && is_among(script_start[-1], "'\"") &&
                          word.end[-1] == script_start[-1];
            script_scan(self, (span){script_start, closes ? word.end - 1 : word.end});
            return;
        }
        if (starts_with(rest, "://")) {
            script_start = url_scan(self, (span){at + 3, word.end});
            at = script_start - 1;
        } else if ((*at == '=' || starts_with(rest, ": ")) &&
                   is_secret(self, name, value_of(word, name))) {
            span value = value_of(word, name);
            secret_add(self, value);
            script_start = value.end;
            at = value.end - 1;
        } else if (is_among(*at, "='\"\\")) {
            script_start = at + 1;
        }
        name_start = at + 1;
    }
}

static void argument_scan(scanner *self, span before, span word)
{
    bool follows_option = starts_with(before, "-") && is_name(before);
    bool is_option = starts_with(word, "--") || (starts_with(word, "-") && length_of(word) == 2);
    if (follows_option && !is_option && is_secret(self, before, word))
        secret_add(self, word);
    else if (follows_option && !starts_with(before, "--") && before.end[-1] == 'c')
        script_scan(self, word); /* sh -c, bash -lc */
    else
        word_scan(self, word);
}

static const char *shell_word_end(span text)
{
    char quote = 0;
    const char *at = text.start;
    for (; at < text.end && (quote || !is_among(*at, BLANKS OPERATORS)); at++) {
        if (*at == '\\' && quote != '\'' && at + 1 < text.end)
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && is_among(*at, "'\""))
            quote = *at;
    }
    return at;
}

static void script_scan(scanner *self, span script)
{
    enum { MOST_DEPTH = 32 };
    if (self->depth == MOST_DEPTH) { /* what cannot be read is not shown */
        secret_add(self, script);
        return;
    }
    self->depth++;
    span before = {script.start, script.start};
    while (script.start < script.end) {
        if (starts_with(script, "\\\n")) {
            script.start += 2;
        } else if (is_among(*script.start, BLANKS OPERATORS)) {
            before.end = is_among(*script.start++, " \t") ? before.end : before.start;
        } else {
            span word = {script.start, shell_word_end(script)};
            argument_scan(self, before, unquoted(word));
            before = unquoted(word);
            script.start = word.end;
        }
    }
    self->depth--;
}

hr_secrets hr_secrets_find(char *const *words, size_t count)
{
    scanner self = {.words = words};
    const char *none = "";
    span before = {none, none};
    for (; self.word < count; self.word++) {
        span word = {words[self.word], strchr(words[self.word], '\0')};
        size_t found = self.found.count;
        argument_scan(&self, before, word);
        before = self.found.count > found ? (span){none, none} : word;
    }
    return self.found;
}

void hr_secret_replace(char **words, hr_secret secret, const char *text)
{
    char *old = words[secret.word];
    words[secret.word] =
        hr_string_format("%.*s%s%s", (int)secret.start, old, text, old + secret.end);
    free(old);
}

void hr_secrets_mask(char **words, size_t count)
{
    hr_secrets secrets = hr_secrets_find(words, count);
    for (size_t i = secrets.count; i--;)
        hr_secret_replace(words, secrets.items[i], HR_SECRET_MASK);
    free(secrets.items);
}
