#include "platform/system_file.h"

#include "base/directory.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

char *hr_system_file_read(const char *folder, const char *name)
{
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(hr_path_in(folder, name).text, "re");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = hr_string_copy("");
    }
    if (file)
        fclose(file);
    return text;
}
