#ifndef HR_PLATFORM_SYSTEM_FILE_H
#define HR_PLATFORM_SYSTEM_FILE_H

/* The text of a file in /proc or /sys, which cannot be mapped, for free(). Empty if there is none.
 */
char *hr_system_file_read(const char *folder, const char *name) __attribute__((returns_nonnull));

#endif
