/* The answer that `run` and `report` print. */
#ifndef HR_CLI_ANSWER_H
#define HR_CLI_ANSWER_H

#include "model/machine.h"
#include "model/recording.h"

#include <stdio.h>

typedef enum { HR_ANSWER_TEXT, HR_ANSWER_JSON, HR_ANSWER_CSV } hr_answer_form;

/* Analyses the recording, which is stored in `folder`, and writes the answer. */
void hr_cli_answer(FILE *out, const char *folder, const hr_recording *recording,
                   const hr_machine *machine, hr_answer_form form);

/* The same with `top` rows of text, or `top` functions. */
void hr_cli_answer_top(FILE *out, const char *folder, const hr_recording *recording,
                       const hr_machine *machine, hr_answer_form form, size_t top);

#endif
