/* What every form of a comparison says in words. Sentences hold users' text as it is. */
#ifndef HR_COMPARE_VIEW_WORDS_H
#define HR_COMPARE_VIEW_WORDS_H

#include "base/string_list.h"
#include "base/words.h"
#include "compare/compare.h"

typedef struct {
    const char *key, *title;
    hr_word (*word)(double value);
} hr_total_name;

extern const hr_total_name hr_total_names[HR_TOTALS];

/* +12%, -0.3%, 4.1x, or = */
hr_word hr_word_growth(double fraction);

/* Whatever limits the comparison. */
hr_strings hr_compare_notes_create(const hr_comparison *comparison);

/* How the gate ended and why, for free(). */
char *hr_gate_sentence(const hr_comparison *comparison, hr_gate gate);

#endif
