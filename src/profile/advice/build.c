/* The rule on code that was compiled without optimisation. Such a program is many small functions,
 * so it looks past the hotspots. */
#include "base/words.h"
#include "profile/advice/rules.h"
#include "profile/roofline.h"

#include <stdlib.h>

enum { MOST_FUNCTIONS = 256 };

typedef struct {
    const hr_function *hottest;
    double time_s, flops, instructions, frame_instructions;
} verdict;

static void function_judge(verdict *v, const hr_profile *profile, const hr_function *function)
{
    const hr_recording *recording = profile->recording;
    double habits[HR_HABITS] = {0}, instructions = 0;
    HR_EACH_PIECE (piece, profile, function) {
        for (size_t i = piece->first_block; i < piece->end_block; i++) {
            const hr_block *block = &recording->blocks.items[i];
            double count = (double)block->count;
            hr_habits_add(habits, recording->code.items + block->code, block->length, count);
            instructions +=
                count * hr_tally_add_block(NULL, profile->decoder, recording, block).instructions;
        }
    }
    if (!hr_habits_unoptimised(habits, instructions))
        return;
    v->hottest = v->hottest ? v->hottest : function;
    v->time_s += function->time_s;
    v->flops += function->flops;
    v->instructions += instructions;
    v->frame_instructions += habits[HR_HABIT_FRAME];
}

void hr_advise_on_build(hr_advice *advice, const hr_profile *profile)
{
    verdict v = {0};
    for (size_t i = 0; i < profile->functions.count && i < MOST_FUNCTIONS; i++) {
        const hr_function *function = &profile->functions.items[i];
        if (function->role == HR_ROLE_PROGRAM && function->time_s > 5e-4 * profile->time.total_s)
            function_judge(&v, profile, function);
    }
    if (!v.hottest)
        return;
    hr_site site = {.function = v.hottest};
    double threads = 1;
    for (size_t i = advice->hotspots.count; i-- > 0;) {
        if (advice->hotspots.items[i].function == v.hottest) {
            site = hr_site_of(&advice->hotspots.items[i]);
            threads = advice->hotspots.items[i].figures.threads;
        }
    }
    /* The flags reach the rest of the module too, and may inline what it calls in libm. */
    double module_s = advice->charges.total[HR_CHARGE_MATHS].user_s;
    HR_EACH (function, profile->functions)
        module_s += function->module == v.hottest->module ? function->time_s : 0;
    double time_s = v.time_s > 0.7 * module_s ? fmax(v.time_s, module_s) : v.time_s;
    double peak_s = fmax(0, v.flops / hr_machine_compute_roof(profile->machine, HR_FP_F32, 1));
    hr_advice_blame(advice, "unoptimised code", v.time_s);
    hr_advice_offer(
        advice, (hr_advice_action){
                    "unoptimised", "Turn optimisation on", site,
                    hr_string_format("%s of its instructions go to the stack for a variable, as "
                                     "with -O0.",
                                     hr_word_percent(v.frame_instructions / v.instructions).text),
                    hr_string_format("Build %s with -O3 -march=native (in CMake, "
                                     "CMAKE_BUILD_TYPE=Release); -g can stay.",
                                     hr_module_name(profile->recording, v.hottest->module)),
                    (time_s * hr_uncorrected(profile) - peak_s) / threads});
}
