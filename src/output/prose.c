#include "output/prose.h"

#include "base/memory.h"
#include "base/string_list.h"
#include "base/words.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 100 };

static bool is_before_unit(const char *space)
{
    return hr_string_listed("s ms us ns kB MB GB GB/s", space + 1, strcspn(space + 1, " .,;)"));
}

void hr_paragraph_print(FILE *out, int indent, const char *text)
{
    char *printable = hr_words_printable(text, SIZE_MAX);
    for (const char *rest = printable; *rest; indent = 5) {
        size_t length = strlen(rest), room = (size_t)(COLUMNS - indent);
        if (length > room) {
            const char *space = memrchr(rest, ' ', room + 1);
            if (space && is_before_unit(space))
                space = memrchr(rest, ' ', (size_t)(space - rest));
            length = space ? (size_t)(space - rest) : strcspn(rest, " ");
        }
        fprintf(out, "%*s%.*s\n", indent, "", (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
    free(printable);
}

void hr_line_print(FILE *out, const char *format, ...)
{
    char *line = HR_FORMATTED(format);
    char *printable = hr_words_printable(line, SIZE_MAX);
    fprintf(out, "%s\n", printable);
    free(printable);
    free(line);
}

hr_label hr_label_of_command(char *const *words, size_t count, size_t columns)
{
    char *line = hr_string_copy("");
    for (size_t i = 0; i < count && strlen(line) < 4 * (size_t)COLUMNS; i++) {
        char *word = hr_words_quoted(i ? words[i] : basename(words[0]));
        hr_string_append(&line, "%s%s", i ? " " : "", word);
        free(word);
    }
    hr_label label = hr_label_of(line, columns);
    free(line);
    return label;
}

int hr_characters(const char *text)
{
    int columns = 0;
    for (; *text; text++)
        columns += (*text & 0xc0) != 0x80;
    return columns;
}
