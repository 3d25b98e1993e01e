#include "output/markup.h"

#include "base/words.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

static void text_write(hr_output *out, const char *text)
{
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    const char *at = text;
    while (*at >= ' ' && *at <= '~')
        at++;
    char *printable = *at ? hr_words_printable(text, SIZE_MAX) : NULL;
    for (at = printable ? printable : text; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        bool noncharacter = byte == 0xef && at[1] == '\xbf' && (unsigned char)at[2] >= 0xbe;
        if (noncharacter) { /* XML has no U+FFFE or U+FFFF */
            hr_output_put(out, "?", 1);
            at += 2;
        } else if (byte < 128 && entities[byte]) {
            hr_output_text(out, entities[byte]);
        } else {
            hr_output_put(out, at, 1);
        }
    }
    free(printable);
}

static void number_write(hr_output *out, double value)
{
    if (value < 0)
        hr_output_put(out, "-", 1);
    hr_output_number(out, fabs(value), "0");
}

void hr_markup(hr_output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%')); format = mark + 2 + (mark[1] == 'z')) {
        hr_output_put(out, format, (size_t)(mark - format));
        // NOLINTBEGIN(bugprone-branch-clone): the types differ
        switch (mark[1]) {
        case 's':
            text_write(out, va_arg(arguments, const char *));
            break;
        case 'f':
            number_write(out, round(10 * va_arg(arguments, double)) / 10);
            break;
        case 'g':
            number_write(out, va_arg(arguments, double));
            break;
        case 'd':
            number_write(out, va_arg(arguments, int));
            break;
        case 'u':
            number_write(out, va_arg(arguments, unsigned));
            break;
        case 'z':
            number_write(out, (double)va_arg(arguments, size_t));
            break;
        default:
            hr_output_put(out, "%", 1);
        }
        // NOLINTEND(bugprone-branch-clone)
    }
    hr_output_text(out, format);
    va_end(arguments);
}
