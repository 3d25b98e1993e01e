/* How a command is to end. */
#ifndef HR_BASE_ENDING_H
#define HR_BASE_ENDING_H

enum { HR_EXIT_FAILURE = 1, HR_EXIT_MISUSE = 2 };

typedef struct {
    int exit_status;
    int signal; /* if not 0, the process ends by this instead */
} hr_ending;

#endif
