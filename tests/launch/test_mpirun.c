#include "launch/mpirun.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* "*" marks where the prefix goes. `sh`, `env` and `true` are programs on the PATH. */
static const char *const commands[] = {
    "mpirun -n 4 * true -n 2",
    "mpirun --oversubscribe * true",
    "mpirun --host sh -x env --mca a true * true env",
    "mpirun --timeout 10 --map-by=core * ./elsewhere",
    "mpirun -n 1 * true a : -n 2 * sh b",
    "mpiexec -genv A true -genv B=1 -launcher sh -ppn 2 * env",
    "mpiexec -l * ./elsewhere true",
    "srun -n4 -J true -l --cpu-bind=cores -c 2 * env -n 1",
    "srun -N 2 -H * true",
    "mpirun -n 2 -- * true",
    "srun --open-mode true --part sh -lJ env -Jsh -kn * /elsewhere",
    "srun --exclusive --label * /elsewhere",
    "srun --plugin-s-option /image --plugin-s-flag * true",
    "mpiexec --ppn 4 -d 2 --cpu-bind true --env A=1 --no-transfer * true",
    "flux run -N2 -n 4 -o true --queue sh -xl --cwd env * /elsewhere : true",
};

static void programs_are_found_among_options(void **state)
{
    (void)state;
    for (size_t i = 0; i < HR_LENGTH(commands); i++) {
        char *text = hr_string_copy(commands[i]), *rest = text, *star = "*";
        hr_words expected = {0}, given = {0}, result;
        for (char *word; (word = strsep(&rest, " "));) {
            HR_PUSH(expected, word);
            if (strcmp(word, star) != 0)
                HR_PUSH(given, word);
        }
        HR_PUSH(given, NULL);
        const char *program;
        hr_error error;
        assert_true(
            hr_mpirun_rewrite(given.items, (hr_words){&star, 1, 1}, &result, &program, &error));
        assert_int_equal(result.count, expected.count + 1);
        for (size_t w = 0; w < expected.count; w++)
            assert_string_equal(result.items[w], expected.items[w]);
        free(result.items);
        free(given.items);
        free(expected.items);
        free(text);
    }
}

static void launchers_are_known_by_name(void **state)
{
    (void)state;
    assert_int_equal(hr_mpirun_words((char *[]){"/opt/mpi/bin/mpiexec.hydra", NULL}), 1);
    assert_int_equal(hr_mpirun_words((char *[]){"srun", NULL}), 1);
    assert_int_equal(hr_mpirun_words((char *[]){"flux", "run", NULL}), 2);
    assert_false(hr_mpirun_is((char *[]){"flux", "start", NULL}));
    assert_false(hr_mpirun_is((char *[]){"flux", NULL}));
    assert_false(hr_mpirun_is((char *[]){"mpirun/solver", NULL}));
    assert_false(hr_mpirun_is((char *[]){"run", NULL}));
    assert_false(hr_mpirun_is((char *[]){"./mpirun.sh", NULL}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_are_found_among_options),
        cmocka_unit_test(launchers_are_known_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
