/* Comparisons of doubles that fail on NAN, which is how Headroom says "unknown". */
#ifndef NEAR_H
#define NEAR_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's own rounds to float, and takes NAN to equal anything. */
#undef assert_float_equal

#define assert_within(actual, expected, slack)                                                     \
    do {                                                                                           \
        double found = (actual), wanted = (expected);                                              \
        if (!(fabs(found - wanted) <= (slack)))                                                    \
            fail_msg("%s is %.12g, not %.12g", #actual, found, wanted);                            \
    } while (0)

/* Within a fraction of what is expected, and within rounding. */
#define assert_close(actual, expected, fraction)                                                   \
    assert_within(actual, expected, (fraction)*fabs(wanted))
#define assert_near(actual, expected) assert_close(actual, expected, 1e-9)

#endif
