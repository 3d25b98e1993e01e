#include "base/files/duration.h"
#include "base/options/options.h"
#include "base/string_list.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { LONGEST_LIST = 4096 };

void hr_option_flag_read(const hr_option_use *use)
{
    hr_option_store(use, 1);
}

void hr_option_text_read(const hr_option_use *use)
{
    *(const char **)use->value = use->text;
}

void hr_option_filled_text_read(const hr_option_use *use)
{
    if (!use->text[strspn(use->text, " \t")])
        hr_option_refuse(use, "the value of %s is empty", use->name);
    hr_option_text_read(use);
}

void hr_option_operand_read(const hr_option_use *use)
{
    if (*(const char **)use->value)
        hr_option_refuse(use, "%s", use->option->doc);
    hr_option_text_read(use);
}

/* Each HR_ARRAY is a type of its own, so this one is reached by copying. */
void hr_option_texts_read(const hr_option_use *use)
{
    HR_ARRAY(char *) texts;
    memcpy(&texts, use->value, sizeof texts);
    HR_PUSH(texts, use->text);
    memcpy(use->value, &texts, sizeof texts);
}

/* NAN unless the text is a number within the bounds. */
static double bounded(const char *text, double least, double most)
{
    char *end;
    double number = strtod(text, &end);
    return end != text && !*end && number >= least && number <= most ? number : NAN;
}

void hr_option_whole_read(const hr_option_use *use)
{
    double least = use->option->least, most = use->option->most;
    double number = bounded(use->text, least, most);
    if (isnan(number) || use->text[strspn(use->text, "0123456789")])
        hr_option_expect(use, "a whole number from %.0f to %.0f", least, most);
    hr_option_store(use, number);
}

double hr_option_count(const hr_option_use *use, double least, double most)
{
    double number = bounded(use->text, least, most);
    if (number != floor(number))
        hr_option_expect(use, "a whole number from %g to %g", least, most);
    return number;
}

void hr_option_count_read(const hr_option_use *use)
{
    hr_option_store(use, hr_option_count(use, use->option->least, use->option->most));
}

void hr_option_number_read(const hr_option_use *use)
{
    double number = bounded(use->text, use->option->least, use->option->most);
    if (isnan(number))
        hr_option_expect(use, "a number from %g to %g", use->option->least, use->option->most);
    hr_option_store(use, number);
}

/* With a comma, 1,500 could be read two ways. */
double hr_option_time_s(const hr_option_use *use)
{
    return strchr(use->text, ',') ? NAN : hr_duration_read(use->text, '.', 1);
}

static void time_store(const hr_option_use *use, bool may_be_zero)
{
    double time_s = hr_option_time_s(use);
    if (!isfinite(time_s) || (time_s == 0 && !may_be_zero))
        hr_option_expect(use, "a time such as 90, 5m or 2h");
    if (time_s > use->option->most)
        hr_option_refuse(use, "%s takes at most %.0f", use->name, use->option->most);
    hr_option_store(use, time_s);
}

void hr_option_time_read(const hr_option_use *use)
{
    time_store(use, false);
}

void hr_option_time_or_zero_read(const hr_option_use *use)
{
    time_store(use, true);
}

unsigned hr_option_choice(const hr_option_use *use, const char *const *names, unsigned count)
{
    unsigned place = hr_string_place(use->text, names, count);
    if (place < count)
        return place;
    char *wanted = hr_string_copy(names[0]);
    for (unsigned i = 1; i < count; i++)
        hr_string_append(&wanted, "%s%s", i + 1 < count ? ", " : " or ", names[i]);
    hr_option_expect(use, "%s", wanted);
}

void hr_option_choice_read(const hr_option_use *use)
{
    hr_option_store(use, hr_option_choice(use, use->option->names, use->option->count));
}

unsigned hr_option_some_of(const hr_option_use *use, const char *const *names, unsigned count)
{
    unsigned skipped = (1U << count) - 1;
    for (const char *at = use->text;; at++) {
        size_t length = strcspn(at, ",");
        unsigned i = 0;
        while (i < count && !hr_string_listed(names[i], at, length))
            i++;
        if (i == count)
            break;
        skipped &= ~(1U << i);
        at += length;
        if (!*at)
            return skipped;
    }
    char *known = hr_string_copy(names[0]);
    for (unsigned i = 1; i < count; i++)
        hr_string_append(&known, ",%s", names[i]);
    hr_option_expect(use, "some of %s", known);
}

void hr_option_some_of_read(const hr_option_use *use)
{
    hr_option_store(use, hr_option_some_of(use, use->option->names, use->option->count));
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

hr_counts hr_option_counts(const hr_option_use *use, double most)
{
    hr_counts counts = {0};
    for (const char *at = use->text;; at++) {
        double first = count_read(&at), last = first;
        bool doubles = strncmp(at, "..", 2) == 0;
        if (doubles || *at == '-') {
            at += doubles ? 2 : 1;
            last = count_read(&at);
        }
        if (!(first >= 1 && first <= last && last <= most) || (*at && *at != ','))
            hr_option_expect(
                use, "whole numbers from 1 to %.0f, as in 1,2,6 or 1-4 (each) or 1..64 (doubling)",
                most);
        for (size_t count = (size_t)first; count < (size_t)last && counts.count < LONGEST_LIST;
             count += doubles ? count : 1)
            HR_PUSH(counts, count);
        HR_PUSH(counts, (size_t)last);
        if (counts.count > LONGEST_LIST)
            hr_option_refuse(use, "%s lists more than %d numbers", use->name, LONGEST_LIST);
        if (!*at)
            return counts;
    }
}

void hr_option_counts_read(const hr_option_use *use)
{
    hr_counts *counts = use->value;
    free(counts->items);
    *counts = hr_option_counts(use, use->option->most);
}
