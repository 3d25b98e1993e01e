/* A program, before it runs. */
#ifndef HR_PLATFORM_PROGRAM_H
#define HR_PLATFORM_PROGRAM_H

/* Finds the file that a shell would run for this word. Returns 0 and a path with a slash in it, to
 * be freed, or else an errno. */
int hr_program_find(const char *name, char **path);

typedef enum {
    HR_PROGRAM_PRELOADABLE, /* as far as its file shows */
    HR_PROGRAM_STATIC,
    HR_PROGRAM_PRIVILEGED, /* setuid, setgid or with capabilities */
    HR_PROGRAM_FOREIGN,    /* for another processor, or 32-bit */
    HR_PROGRAM_KINDS
} hr_program_kind;

/* A script is of its interpreter's kind. */
hr_program_kind hr_program_inspect(const char *path);

#endif
