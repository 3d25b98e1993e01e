#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((weak)) void hr_out_of_memory(void)
{
    abort();
}

static void *checked(void *memory)
{
    if (!memory)
        hr_out_of_memory();
    return memory;
}

void *hr_allocate(size_t count, size_t item_bytes)
{
    return checked(calloc(count ? count : 1, item_bytes));
}

void *hr_reallocate(void *items, size_t count, size_t item_bytes)
{
    return checked(reallocarray(items, count ? count : 1, item_bytes));
}

void *hr_allocate_ones(size_t count, size_t item_bytes)
{
    return memset(hr_reallocate(NULL, count, item_bytes), 0xff, count * item_bytes);
}

char *hr_string_copy(const char *text)
{
    return checked(strdup(text));
}

char *hr_string_vformat(const char *format, va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *hr_string_format(const char *format, ...)
{
    return HR_FORMATTED(format);
}
