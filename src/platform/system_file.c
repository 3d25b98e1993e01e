#include "platform/system_file.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

char *hr_system_file_read(const char *folder, const char *name)
{
    char *path = hr_string_format("%s/%s", folder, name), *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "re");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = hr_string_copy("");
    }
    if (file)
        fclose(file);
    free(path);
    return text;
}
