/* Placeholders. {ranks}, {threads}, {cores} and {NAME} stand for those values, and arithmetic on
 * them, as in {round(100*sqrt(cores))}, for its result. {{NAME}} gives {NAME}. ${NAME} and any
 * other text in braces stay as they are. */
#ifndef HR_TRIAL_FILL_H
#define HR_TRIAL_FILL_H

#include "trial/configuration.h"

/* Ranks, threads, cores and the filled parameters. The caller frees them either way. */
bool hr_fill_names(const hr_configuration *configuration, hr_settings *names, hr_error *error);

typedef enum {
    HR_FILL_WORD, /* an unknown {name} is a mistake */
    HR_FILL_FILE, /* it is part of the file's own language */
} hr_fill_kind;

/* For free(); NULL on failure. */
char *hr_fill(const char *text, const hr_settings *names, hr_fill_kind kind, hr_error *error);

/* Whether the name stands in a placeholder of the text. */
bool hr_fill_mentions(const char *text, const char *name);

/* The length of the name that the text starts with; 0 if none. */
size_t hr_fill_name_length(const char *text);

#endif
