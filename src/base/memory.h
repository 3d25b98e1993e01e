/* Allocation that does not fail: running out of memory aborts. Release everything with free(). */
#ifndef HR_BASE_MEMORY_H
#define HR_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

/* Ends a process whose allocation has failed. The library's is weak, and aborts. */
_Noreturn void hr_out_of_memory(void);

/* Zeroed room for `count` items. */
void *hr_allocate(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
/* The same with every bit set, as in an index that stands for none. */
void *hr_allocate_ones(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
void *hr_reallocate(void *items, size_t count, size_t item_bytes) __attribute__((returns_nonnull));
char *hr_string_copy(const char *text) __attribute__((returns_nonnull));
char *hr_string_format(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull));
char *hr_string_vformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* In a function like printf(): the text of the arguments from `format` on, for free(). */
#define HR_FORMATTED(format)                                                                       \
    __extension__({                                                                                \
        va_list hr_arguments;                                                                      \
        va_start(hr_arguments, format);                                                            \
        char *hr_text = hr_string_vformat(format, hr_arguments);                                   \
        va_end(hr_arguments);                                                                      \
        hr_text;                                                                                   \
    })

#endif
