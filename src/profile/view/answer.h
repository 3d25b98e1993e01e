/* The answer that `run` and `report` print, and the page that goes with it. */
#ifndef HR_PROFILE_VIEW_ANSWER_H
#define HR_PROFILE_VIEW_ANSWER_H

#include "base/error.h"
#include "machine/machine.h"
#include "recording/recording.h"

#include <stdio.h>

typedef enum {
    HR_ANSWER_TEXT,
    HR_ANSWER_JSON,
    HR_ANSWER_CSV,
    HR_ANSWER_CALLS,
    HR_ANSWER_DOT,
    HR_ANSWER_FOLDED,
    HR_ANSWER_FORMS
} hr_answer_form;

typedef struct {
    const char *folder; /* of the recording */
    hr_answer_form form;
    size_t top;       /* rows of text, or functions; 0 for the default */
    const char *page; /* where to write the page, or NULL */
    const char *otf2; /* where `report` writes a trace, or NULL */
} hr_answer_request;

/* Analyses the recording once, for the page and the answer. With no page asked for, a finished
 * recording that lacks its own gets it, if it can be written. False if the one asked for cannot. */
bool hr_answer_write(FILE *out, const hr_recording *recording, const hr_machine *machine,
                     hr_answer_request request, hr_error *error);

#endif
