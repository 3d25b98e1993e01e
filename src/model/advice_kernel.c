/* Rules on what the kernel and the C library do for the program. */
#include "base/words.h"
#include "model/advice_rules.h"

#include <stdlib.h>
#include <string.h>

static const double page_bytes = 4096;

/* A cost with less of the time than this is no suspect. */
static const double suspect_share = 0.05;

/* The site of one kind at which a cost is greatest. */
static hr_site site_with_most(const hr_advice *advice, hr_charge_kind kind,
                              double (*cost_of)(const hr_cost *))
{
    const hr_charge *most = NULL;
    HR_EACH (charge, advice->charges.sites)
        if (charge->kind == kind && charge->address &&
            cost_of(&charge->cost) > (most ? cost_of(&most->cost) : 0))
            most = charge;
    return most ? hr_site_at(advice->tree->profile, most->module, most->address) : (hr_site){0};
}

/* The peak memory is that of one process, so the faults must be too. */
static double most_faults_of_a_process(const hr_recording *recording)
{
    double *faults = hr_allocate(recording->processes.count + 1, sizeof *faults), most = 0;
    HR_EACH (thread, recording->threads)
        most = fmax(most, faults[thread->process] += (double)thread->page_faults);
    free(faults);
    return most;
}

/* Memory that is given back and taken again faults each time. */
void hr_advise_on_page_faults(hr_advice *advice, const hr_profile *profile)
{
    const hr_time_split *time = &profile->time;
    const hr_cost *allocation = &advice->charges.total[HR_CHARGE_ALLOCATION];
    double peak_bytes = profile->recording->run.peak_memory_bytes;
    double faults = most_faults_of_a_process(profile->recording);
    double touches = faults * page_bytes / peak_bytes;
    if (time->fault_s < suspect_share * time->total_s || isnan(touches))
        return;
    if (touches < 2.5) {
        if (touches > 0.5 && time->fault_s > 3 * suspect_share * time->total_s)
            hr_advice_remark(
                advice,
                (hr_remark){
                    "first_use",
                    .text = hr_string_format(
                        "The page faults come from the first use of %s of memory, not from churn.",
                        hr_word_bytes(peak_bytes).text)});
        return;
    }
    double threads =
        fmax(1, (time->total_s - time->user_s[HR_ROLE_OPENMP]) / profile->recording->run.wall_s);
    double lost_s = time->kernel_s;
    /* The program's own code waits too, for pages that are new to the caches. */
    lost_s += fmax(0, 2 * faults * page_bytes /
                          hr_machine_bandwidth(profile->machine, HR_LEVEL_MEMORY, 1));
    hr_site site = site_with_most(advice, HR_CHARGE_ALLOCATION, hr_cost_s);
    hr_advice_offer(
        advice,
        (hr_action){"allocation_churn", "Stop handing memory back",
                    site.function ? site : site_with_most(advice, HR_CHARGE_TOUCH, hr_cost_s),
                    hr_string_format("Page faults take %s of the time: malloc returns freed memory "
                                     "to the kernel, and its %s are faulted in %.0f times over.",
                                     hr_word_percent(time->fault_s / time->total_s).text,
                                     hr_word_bytes(peak_bytes).text, touches),
                    hr_string_copy("Keep work arrays between steps, or run with "
                                   "MALLOC_MMAP_THRESHOLD_=4000000000 "
                                   "MALLOC_TRIM_THRESHOLD_=4000000000."),
                    (lost_s + allocation->user_s) / threads});
}

void hr_advise_on_allocation(hr_advice *advice, const hr_profile *profile)
{
    double user_s = advice->charges.total[HR_CHARGE_ALLOCATION].user_s;
    if (user_s < 2 * suspect_share * profile->time.total_s)
        return;
    hr_advice_blame(advice, "allocating and freeing", user_s);
    hr_advice_offer(
        advice,
        (hr_action){"small_allocations", "Allocate less often",
                    site_with_most(advice, HR_CHARGE_ALLOCATION, hr_cost_s),
                    hr_string_format("Allocating and freeing take %s of the time.",
                                     hr_word_percent(user_s / profile->time.total_s).text),
                    hr_string_copy("Move temporary arrays out of the loop, or onto the stack."),
                    user_s * hr_uncorrected(profile) / profile->threads});
}
