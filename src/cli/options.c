#include "cli/options.h"

#include "base/files/duration.h"
#include "base/string_list.h"
#include "base/words.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_USAGE = 0x2000, LONGEST_LIST = 4096 };

static error_t help_parse(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    if (key != 'h' && key != '?' && key != OPTION_USAGE)
        return ARGP_ERR_UNKNOWN;
    setenv("ARGP_HELP_FMT", "no-dup-args-note", 0);
    argp_state_help(state, stdout,
                    key == OPTION_USAGE ? ARGP_HELP_USAGE | ARGP_HELP_EXIT_OK : ARGP_HELP_STD_HELP);
    return 0;
}

void hr_cli_parse(const struct argp *parser, int argc, char **argv, unsigned flags, void *input)
{
    /* argp's errors name --usage. */
    static const struct argp_option options[] = {
        {"help", 'h', NULL, 0, "Show this help", -1},
        {NULL, '?', NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0},
        {"usage", OPTION_USAGE, NULL, OPTION_HIDDEN, NULL, 0},
        {0}};
    static const struct argp help = {.options = options, .parser = help_parse};
    const struct argp_child children[] = {{.argp = parser}, {.argp = &help}, {0}};
    argp_parse(&(struct argp){.children = children}, argc, argv, flags | ARGP_NO_HELP, NULL, input);
}

int hr_cli_whole(const char *text, const char *option, int least, int most,
                 const struct argp_state *state)
{
    long number = strtol(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || number < least || number > most)
        argp_error(state, "%s takes a whole number from %d to %d, not \"%s\"", option, least, most,
                   hr_words_printable(text, 40));
    return (int)number;
}

size_t hr_cli_top(const char *text, const struct argp_state *state)
{
    return (size_t)hr_cli_whole(text, "--top", 1, INT_MAX, state);
}

unsigned hr_cli_choice(const char *text, const char *option, const char *const *names,
                       unsigned count, const struct argp_state *state)
{
    unsigned place = hr_string_place(text, names, count);
    char *wanted = NULL;
    for (unsigned i = 0; i < count; i++)
        hr_string_append(&wanted, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", names[i]);
    if (place == count)
        argp_error(state, "%s takes %s, not \"%s\"", option, wanted, hr_words_printable(text, 40));
    free(wanted);
    return place;
}

/* With a comma, 1,500 could be read two ways. */
double hr_cli_time_s(const char *text)
{
    return strchr(text, ',') ? NAN : hr_duration_read(text, '.', 1);
}

double hr_cli_duration_s(const char *text, const char *option, bool may_be_zero,
                         const struct argp_state *state)
{
    double time_s = hr_cli_time_s(text);
    if (!isfinite(time_s) || (time_s == 0 && !may_be_zero))
        argp_error(state, "%s takes a time such as 90, 5m or 2h, not \"%s\"", option,
                   hr_words_printable(text, 40));
    return time_s;
}

/* NAN if there is none at `*text`. */
static double count_read(const char **text)
{
    static const char suffixes[] = "kMGT";
    *text += strspn(*text, " ");
    size_t length = strspn(*text, "0123456789.e");
    const char *range = strstr(*text, "..");
    char *digits = hr_string_format(
        "%.*s", (int)(range && range < *text + length ? range - *text : (long)length), *text);
    char *end;
    double count = strtod(digits, &end);
    *text += end - digits;
    count = isdigit((unsigned char)*digits) ? count : NAN;
    free(digits);
    const char *suffix = **text ? strchr(suffixes, **text == 'K' ? 'k' : **text) : NULL;
    if (suffix) {
        bool binary = *++*text == 'i';
        count = round(count * pow(binary ? 1024 : 1000, (double)(suffix - suffixes + 1)));
        *text += binary;
    }
    *text += strspn(*text, " ");
    return count == floor(count) ? count : NAN;
}

hr_counts hr_cli_counts(const char *text, const char *option, double most,
                        const struct argp_state *state)
{
    hr_counts counts = {0};
    for (const char *at = text;; at++) {
        double first = count_read(&at), last = first;
        bool doubles = strncmp(at, "..", 2) == 0;
        if (doubles || *at == '-') {
            at += doubles ? 2 : 1;
            last = count_read(&at);
        }
        if (!(first >= 1 && first <= last && last <= most) || (*at && *at != ',')) {
            argp_error(state,
                       "%s takes whole numbers from 1 to %.0f, as in 1,2,6 or 1-4 (each) or 1..64 "
                       "(doubling), not \"%s\"",
                       option, most, hr_words_printable(text, 40));
            return counts;
        }
        for (size_t count = (size_t)first; count < (size_t)last && counts.count < LONGEST_LIST;
             count += doubles ? count : 1)
            HR_PUSH(counts, count);
        HR_PUSH(counts, (size_t)last);
        if (counts.count > LONGEST_LIST)
            argp_error(state, "%s lists more than %d numbers", option, LONGEST_LIST);
        if (!*at)
            return counts;
    }
}
