#include "model/advice_rules.h"

#include "base/words.h"

#include <stdlib.h>

static hr_program_rule *const rules[] = {
    hr_advise_on_loops,
};

/* An action that saves less of the wall time than this is not worth the reading. */
static const double least_share = 0.02;

void hr_advice_offer(hr_advice *advice, hr_action action)
{
    HR_PUSH(advice->actions, action);
}

void hr_advice_remark(hr_advice *advice, hr_remark remark)
{
    HR_PUSH(advice->remarks, remark);
}

static void action_free(hr_action *action)
{
    free(action->evidence);
    free(action->step);
}

/* Of equal savings, the first offered stays first. */
static void actions_rank(hr_advice *advice, double wall_s)
{
    hr_action *actions = advice->actions.items;
    size_t kept = 0;
    for (size_t i = 0; i < advice->actions.count; i++) {
        hr_action action = actions[i];
        if (!(action.saving_s > least_share * wall_s)) {
            action_free(&action);
            continue;
        }
        action.saving_s = fmin(action.saving_s, wall_s);
        size_t at = kept++;
        for (; at > 0 && actions[at - 1].saving_s < action.saving_s; at--)
            actions[at] = actions[at - 1];
        actions[at] = action;
        if (kept > HR_MOST_ACTIONS)
            action_free(&actions[--kept]);
    }
    advice->actions.count = kept;
}

hr_advice hr_advice_create(const hr_profile *profile)
{
    hr_advice advice = {0};
    for (size_t i = 0; i < HR_LENGTH(rules); i++)
        rules[i](&advice, profile);
    actions_rank(&advice, profile->recording->run.wall_s);
    while (advice.remarks.count > HR_MOST_REMARKS)
        free(advice.remarks.items[--advice.remarks.count].text);
    advice.verdict = hr_string_format("%zu things are worth fixing.", advice.actions.count);
    return advice;
}

void hr_advice_free(hr_advice *advice)
{
    HR_EACH (action, advice->actions)
        action_free(action);
    HR_EACH (remark, advice->remarks)
        free(remark->text);
    free(advice->actions.items);
    free(advice->remarks.items);
    free(advice->verdict);
    *advice = (hr_advice){0};
}
