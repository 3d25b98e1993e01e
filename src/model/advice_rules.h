/* The rules on the whole program. Each has a row in the table of advice.c. */
#ifndef HR_MODEL_ADVICE_RULES_H
#define HR_MODEL_ADVICE_RULES_H

#include "model/advice.h"

hr_program_rule hr_advise_on_build;
hr_program_rule hr_advise_on_loops;
hr_program_rule hr_advise_on_first_touch;
hr_program_rule hr_advise_on_idle_cores;
hr_program_rule hr_advise_on_page_faults;
hr_program_rule hr_advise_on_allocation;
hr_program_rule hr_advise_on_openmp;
hr_program_rule hr_advise_on_placement;

#endif
