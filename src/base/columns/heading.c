#include "base/columns/heading.h"

#include "base/string_list.h"

#include <ctype.h>

static bool is_in_word(unsigned char character)
{
    return character >= 0x80 || isalnum(character);
}

/* Between two characters of a run. "nThreads" and "CPUs" are one word; "MPIRanks" is two. */
static bool starts_word(const unsigned char *at, size_t length)
{
    if (!isdigit(*at) != !isdigit(at[-1]))
        return true;
    return length > 1 && isupper(*at) && (islower(at[-1]) || (islower(at[1]) && islower(at[2])));
}

hr_heading hr_heading_read(const char *name)
{
    hr_heading heading = {0};
    char *outer = heading.outer.text, *inner = heading.inner.text, *bracketed = heading.bracketed;
    bool is_inside = false;
    size_t length = 0;
    if (strlen(name) > HR_LONGEST_HEADING)
        return heading;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        char **end = is_inside ? &inner : &outer;
        if (is_in_word(*at)) {
            *(*end)++ = (char)tolower(*at);
            length++;
        }
        if (length && (!is_in_word(at[1]) || starts_word(at + 1, length))) {
            *(*end)++ = ' ';
            length = 0;
        }
        if (strchr("()[]", *at))
            is_inside = *at == '(' || *at == '[';
        else if (is_inside)
            *bracketed++ = (char)*at;
    }
    return heading;
}

bool hr_heading_word_take(const char **words, hr_heading_words *word)
{
    size_t length = strcspn(*words, " ");
    memcpy(word->text, *words, length);
    word->text[length] = '\0';
    *words += length + strspn(*words + length, " ");
    return length > 0;
}

bool hr_heading_word_is(const hr_heading_words *word, const char *list)
{
    return hr_string_listed(list, word->text, strlen(word->text));
}

bool hr_heading_words_have(const hr_heading_words *words, const char *list)
{
    hr_heading_words word;
    for (const char *at = words->text; hr_heading_word_take(&at, &word);)
        if (hr_heading_word_is(&word, list))
            return true;
    return false;
}

hr_heading_words hr_heading_key(const hr_heading_words *words, const char *left_out)
{
    hr_heading_words key = {""}, word;
    char *end = key.text;
    for (const char *at = words->text; hr_heading_word_take(&at, &word);)
        if (!hr_heading_word_is(&word, left_out))
            end = stpcpy(end, word.text);
    return key;
}
