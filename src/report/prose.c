#include "report/prose.h"

#include "base/memory.h"
#include "base/words.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 100 };

void hr_paragraph_print(FILE *out, int indent, const char *text)
{
    char *printable = hr_words_printable(text, SIZE_MAX);
    for (const char *rest = printable; *rest; indent = 5) {
        size_t length = strlen(rest), room = (size_t)(COLUMNS - indent);
        if (length > room) {
            const char *space = memrchr(rest, ' ', room + 1);
            length = space ? (size_t)(space - rest) : strcspn(rest, " ");
        }
        fprintf(out, "%*s%.*s\n", indent, "", (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
    free(printable);
}

char *hr_command_text(char *const *words, size_t count, size_t columns)
{
    char *line = hr_string_copy("");
    for (size_t i = 0; i < count && strlen(line) < 4 * (size_t)COLUMNS; i++) {
        char *word = hr_words_quoted(i ? words[i] : basename(words[0]));
        char *longer = hr_string_format("%s%s%s", line, i ? " " : "", word);
        free(word);
        free(line);
        line = longer;
    }
    char *printable = hr_words_printable(line, columns);
    free(line);
    return printable;
}
