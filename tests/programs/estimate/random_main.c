/* Runs each program of tests/support/random_programs.py. One that stops comes back here, as `exit`
 * and gfortran's STOP are linked to the wrappers below. */
#include <setjmp.h>

extern void (*const programs[])(void);

static jmp_buf next;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void __wrap_exit(void)
{
    longjmp(next, 1);
}

void __wrap__gfortran_stop_string(void)
{
    longjmp(next, 1);
}
// NOLINTEND(bugprone-reserved-identifier)

int main(void)
{
    for (volatile int i = 0; programs[i]; i++)
        if (!setjmp(next))
            programs[i]();
    return 0;
}
