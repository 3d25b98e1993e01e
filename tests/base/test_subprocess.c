/* Child processes: their status, their output and their time limit. */
#include "base/clock.h"
#include "base/subprocess/run.h"

#include "sketch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHELL(script)                                                                              \
    .words = (char *[])                                                                            \
    {                                                                                              \
        "sh", "-c", script, NULL                                                                   \
    }

static void the_status_is_read_though_sigchld_was_ignored(void **state)
{
    (void)state;
    hr_subprocess_outcome outcome;
    signal(SIGCHLD, SIG_IGN);
    assert_int_equal(hr_subprocess_run((hr_subprocess_plan){SHELL("exit 3")}, 60, &outcome), 0);
    assert_int_equal(outcome.end.exit_status, 3);
    signal(SIGCHLD, SIG_IGN);
    assert_int_equal(hr_subprocess_run((hr_subprocess_plan){SHELL("kill -KILL $$")}, 60, &outcome),
                     0);
    assert_int_equal(outcome.end.exit_status, -1);
    assert_int_equal(outcome.end.signal, SIGKILL);
    assert_false(outcome.timed_out);
}

static void a_failure_to_start_is_an_errno(void **state)
{
    (void)state;
    hr_subprocess process;
    assert_int_equal(hr_subprocess_start(
                         &(hr_subprocess_plan){.words = (char *[]){"/dev/null/x", NULL}}, &process),
                     ENOTDIR);
    assert_int_equal(
        hr_subprocess_start(&(hr_subprocess_plan){SHELL("true"), .folder = "/dev/null"}, &process),
        ENOTDIR);
}

static void output_is_captured_even_with_no_standard_input(void **state)
{
    (void)state;
    hr_subprocess_outcome outcome;
    char *output, *errors;
    int input = dup(STDIN_FILENO);
    close(STDIN_FILENO);
    const hr_subprocess_plan plan = {SHELL("cat && pwd; echo $A >&2"), .folder = "/",
                                     .environment = (char *[]){"A=b", NULL}};
    assert_int_equal(hr_subprocess_capture(plan, 60, &outcome, &output, &errors), 0);
    dup2(input, STDIN_FILENO);
    assert_string_equal(output, "/\n");
    assert_string_equal(errors, "b\n");
    free(output);
    free(errors);
}

static void endless_output_is_cut_and_meets_the_limit(void **state)
{
    (void)state;
    hr_subprocess_outcome outcome;
    char *output;
    assert_int_equal(hr_subprocess_capture((hr_subprocess_plan){SHELL("exec yes >&2")}, 0.5,
                                           &outcome, &output, NULL),
                     0);
    assert_true(outcome.timed_out);
    assert_int_equal(outcome.end.signal, SIGTERM);
    assert_in_range(strlen(output), 2, 2 << 20);
    free(output);
}

static void one_that_ignores_the_limit_is_killed(void **state)
{
    (void)state;
    hr_subprocess_outcome outcome;
    signal(SIGTERM, SIG_IGN); /* which it inherits */
    double start_s = hr_clock_s();
    assert_int_equal(
        hr_subprocess_run((hr_subprocess_plan){SHELL("sleep 100"), .leads_group = true}, 0.1,
                          &outcome),
        0);
    signal(SIGTERM, SIG_DFL);
    assert_true(outcome.timed_out);
    assert_int_equal(outcome.end.signal, SIGKILL);
    assert_true(outcome.wall_s >= 0.1 && hr_clock_s() - start_s >= outcome.wall_s + 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_status_is_read_though_sigchld_was_ignored),
        cmocka_unit_test(a_failure_to_start_is_an_errno),
        cmocka_unit_test(output_is_captured_even_with_no_standard_input),
        cmocka_unit_test(endless_output_is_cut_and_meets_the_limit),
        cmocka_unit_test(one_that_ignores_the_limit_is_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
