/* The sort by keys, on few items and on many. */
#include "base/sort.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    uint64_t keys[2];
    size_t place;
} item;

static void order_check(size_t count)
{
    item *items = hr_allocate(count, sizeof *items);
    unsigned seed = 1;
    for (size_t i = 0; i < count; i++)
        items[i] =
            (item){{(uint64_t)rand_r(&seed) % 7 << 60, (uint64_t)rand_r(&seed) % 5 * 4099}, i};
    HR_SORT_ITEMS(each, items, count, each->keys[0], each->keys[1]);
    for (size_t i = 1; i < count; i++) {
        const item *a = &items[i - 1], *b = &items[i];
        if (a->keys[0] != b->keys[0])
            assert_true(a->keys[0] < b->keys[0]);
        else if (a->keys[1] != b->keys[1])
            assert_true(a->keys[1] < b->keys[1]);
        else
            assert_true(a->place < b->place);
    }
    free(items);
}

static void the_sort_is_ordered_and_stable(void **state)
{
    (void)state;
    for (size_t count = 0; count < 100; count++)
        order_check(count);
    order_check(5000);
}

static void keys_order_numbers_of_either_sign(void **state)
{
    (void)state;
    const double rising[] = {-INFINITY, -2, -1e-300, 0, 1e-300, 1, 2, INFINITY};
    for (size_t i = 1; i < HR_LENGTH(rising); i++) {
        assert_true(hr_sort_rising(rising[i - 1]) < hr_sort_rising(rising[i]));
        assert_true(hr_sort_falling(rising[i - 1]) > hr_sort_falling(rising[i]));
    }
    assert_true(hr_sort_rising(INFINITY) < hr_sort_rising(NAN));
    assert_true(hr_sort_falling(-INFINITY) < hr_sort_falling(NAN));
    assert_int_equal(hr_sort_rising(-0.0), hr_sort_rising(0.0));
    assert_int_equal(hr_sort_rising(-NAN), hr_sort_rising(NAN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sort_is_ordered_and_stable),
        cmocka_unit_test(keys_order_numbers_of_either_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
