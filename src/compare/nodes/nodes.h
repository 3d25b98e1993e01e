/* A node against a reference: two results of `bench`, or two machine files.
 *
 * files/ reads either kind into ratings, nodes.c pairs those, and view/ shows the pairs. */
#ifndef HR_COMPARE_NODES_NODES_H
#define HR_COMPARE_NODES_NODES_H

#include "base/array.h"
#include "compare/match.h"

typedef enum { HR_NODE_BENCH, HR_NODE_MACHINE } hr_node_result_kind;

/* From the second on, why a value is NAN. */
typedef enum { HR_RATED, HR_RATING_ABSENT, HR_RATING_DISTURBED, HR_RATING_WRONG } hr_rating_state;

/* One measurement, which is set against another only at the same name, size and ranks. */
typedef struct {
    char *name;
    double size, ranks;
    const char *unit; /* a literal; only with "s" is less better */
    double value;
    hr_rating_state state;
} hr_rating;

typedef HR_ARRAY(hr_rating) hr_ratings;

/* All ratings of one name. A side's value is its best at each size, and over the sizes that B has
 * and A has rated, the geometric mean of those. */
typedef struct {
    const char *name, *unit; /* borrowed from a rating */
    double values[HR_SIDES]; /* or NAN */
    hr_rating_state states[HR_SIDES];
    int sizes;
} hr_rating_pair;

typedef HR_ARRAY(hr_rating_pair) hr_rating_pairs;

/* One for each name that A has, in its order. */
hr_rating_pairs hr_ratings_pair(const hr_ratings *sides);

/* B's over A's, or NAN. */
double hr_rating_pair_speed(const hr_rating_pair *pair);

/* Whether B takes at most `limit` longer, as a fraction. It fails where a side has no value. */
bool hr_rating_pair_passes(const hr_rating_pair *pair, double limit);
size_t hr_rating_failures_count(hr_rating_pairs pairs, double limit);

void hr_ratings_free(hr_ratings *ratings);

#endif
