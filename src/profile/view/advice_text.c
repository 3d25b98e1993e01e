#include "profile/view/advice_text.h"

#include "base/words.h"

#include <stdlib.h>

char *hr_action_heading(const hr_profile *profile, const hr_advice_action *action)
{
    char *site = hr_site_text(profile, action->site);
    const char *joint = action->site.source.file ? " at " : " in ";
    char *heading = hr_string_format("%s%s%s (up to %s).", action->title, *site ? joint : "", site,
                                     hr_word_seconds(action->saving_s).text);
    free(site);
    return heading;
}

char *hr_remark_text(const hr_profile *profile, const hr_remark *remark)
{
    char *site = hr_site_text(profile, remark->site);
    char *text = hr_string_format("%s%s%s", site, *site ? ": " : "", remark->text);
    free(site);
    return text;
}
