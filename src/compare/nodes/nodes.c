#include "compare/nodes/nodes.h"

#include "base/dictionary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_time(const char *unit)
{
    return strcmp(unit, "s") == 0;
}

/* A wrong result is never outweighed by a right one. */
static bool outranks(const hr_rating *rating, const hr_rating *other)
{
    if (rating->state == HR_RATING_WRONG || other->state == HR_RATING_WRONG)
        return rating->state == HR_RATING_WRONG;
    if (rating->state != HR_RATED || other->state != HR_RATED)
        return rating->state == HR_RATED;
    return is_time(rating->unit) ? rating->value < other->value : rating->value > other->value;
}

/* The best rating of each side at one name, size and number of ranks. */
typedef struct {
    const hr_rating *best[HR_SIDES];
} match;

typedef HR_ARRAY(match) matches;

static matches matches_find(const hr_ratings *sides)
{
    matches found = {0};
    hr_dictionary numbers = {0};
    for (int s = 0; s < HR_SIDES; s++)
        HR_EACH (rating, sides[s]) {
            char *key = hr_string_format("%a %a %s %s", rating->size, rating->ranks, rating->unit,
                                         rating->name);
            uint32_t *number = hr_dictionary_at(&numbers, key, strlen(key));
            free(key);
            if (*number >= found.count) {
                *number = (uint32_t)found.count;
                HR_PUSH(found, (match){0});
            }
            const hr_rating **best = &found.items[*number].best[s];
            if (!*best || outranks(rating, *best))
                *best = rating;
        }
    hr_dictionary_free(&numbers);
    return found;
}

/* A pair starts with A's first rating alone, which stands only if no size is on both sides. */
static hr_rating_pair pair_start(const hr_rating *first)
{
    return (hr_rating_pair){.name = first->name,
                            .unit = first->unit,
                            .values = {first->value, NAN},
                            .states = {first->state, HR_RATING_ABSENT}};
}

static void pair_add(hr_rating_pair *pair, const match *both)
{
    double share = 1.0 / ++pair->sizes;
    for (int s = 0; s < HR_SIDES; s++) {
        const hr_rating *rating = both->best[s];
        pair->values[s] = pow(pair->values[s], 1 - share) * pow(rating->value, share);
        if (pair->sizes == 1 || rating->state > pair->states[s])
            pair->states[s] = rating->state;
    }
}

hr_rating_pairs hr_ratings_pair(const hr_ratings *sides)
{
    hr_rating_pairs pairs = {0};
    hr_dictionary numbers = {0};
    matches found = matches_find(sides);
    HR_EACH (each, found) {
        const hr_rating *reference = each->best[HR_A];
        if (!reference)
            continue;
        uint32_t *number = hr_dictionary_at(&numbers, reference->name, strlen(reference->name));
        if (*number >= pairs.count) {
            *number = (uint32_t)pairs.count;
            HR_PUSH(pairs, pair_start(reference));
        }
        const hr_rating *own = each->best[HR_B];
        if (own && (reference->state == HR_RATED || own->state == HR_RATING_WRONG))
            pair_add(&pairs.items[*number], each);
    }
    free(found.items);
    hr_dictionary_free(&numbers);
    return pairs;
}

double hr_rating_pair_speed(const hr_rating_pair *pair)
{
    double ratio = pair->values[HR_B] / pair->values[HR_A];
    return is_time(pair->unit) ? 1 / ratio : ratio;
}

bool hr_rating_pair_passes(const hr_rating_pair *pair, double limit)
{
    return 1 / hr_rating_pair_speed(pair) <= 1 + limit;
}

size_t hr_rating_failures_count(hr_rating_pairs pairs, double limit)
{
    size_t failures = 0;
    HR_EACH (pair, pairs)
        failures += !hr_rating_pair_passes(pair, limit);
    return failures;
}

void hr_ratings_free(hr_ratings *ratings)
{
    HR_EACH (rating, *ratings)
        free(rating->name);
    free(ratings->items);
}
