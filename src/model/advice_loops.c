#include "model/advice_rules.h"

void hr_advise_on_loops(hr_advice *advice, const hr_profile *profile)
{
    (void)advice;
    (void)profile;
}
