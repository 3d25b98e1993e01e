#include "base/array.h"
#include "launch/symbols/demangle.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

typedef struct {
    const char *linked, *written;
} name_pair;

static void assert_names(const name_pair *pairs, size_t count, const char *fortran_program)
{
    for (size_t i = 0; i < count; i++) {
        char *name = hr_demangle(pairs[i].linked, fortran_program);
        assert_string_equal(name, pairs[i].written);
        free(name);
    }
}

static void names_read_as_they_are_written(void **state)
{
    (void)state;
    static const name_pair pairs[] = {
        {"", ""},
        {"exp@@GLIBC_2.29", "exp"},
        {"count_", "count_"},
        {"MAIN__", "MAIN__"},
        {"_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute"},
        {"_ZNK4Grid4normEv", "Grid::norm"},
        {"_Z3sumIdET_PKS0_m", "sum<double>"},
        {"_Z4nameB5cxx11v", "name"},
        {"_ZmlRK6Sparsed", "operator*(Sparse const&, double)"},
        {"_ZN1VpLERKS_", "V::operator+="},
        {"_Z", "_Z"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"},
        {"_RNvCs1234_7mycrate4step", "mycrate::step"},
        {"__grid_MOD_relax", "grid::relax"},
        {"__grid.fine_MOD_relax", "grid.fine::relax"},
        {"runtime.gcDrain", "runtime.gcDrain"},
        {"main.run.func1.2", "main.run.func1.2"},
    };
    assert_names(pairs, HR_LENGTH(pairs), NULL);
}

static void clones_have_their_function_s_name_and_regions_their_own(void **state)
{
    (void)state;
    static const name_pair pairs[] = {
        {"f.cold", "f"},
        {"f.part.0", "f"},
        {"f.constprop.12.isra.0.cold", "f"},
        {"inner.3", "inner"},
        {"_Z1fv.cold", "f"},
        {"f._omp_fn.0", "f._omp_fn.0"},
        {"f.15._omp_fn.0", "f._omp_fn.0"},
        {"_ZN1a1fEv._omp_fn.1.cold", "a::f._omp_fn.1"},
        {"__m_MOD_f._omp_fn.2", "m::f._omp_fn.2"},
        {".omp_outlined..4", ".omp_outlined..4"},
    };
    assert_names(pairs, HR_LENGTH(pairs), NULL);
}

static void fortran_loses_its_underscore(void **state)
{
    (void)state;
    static const name_pair pairs[] = {
        {"dgemm_", "dgemm"},    {"step_.constprop.0", "step"},
        {"MAIN__", "ocean"},    {"MAIN__._omp_fn.0", "ocean._omp_fn.0"},
        {"_start_", "_start_"}, {"bound_to_c", "bound_to_c"},
    };
    assert_names(pairs, HR_LENGTH(pairs), "ocean");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_read_as_they_are_written),
        cmocka_unit_test(clones_have_their_function_s_name_and_regions_their_own),
        cmocka_unit_test(fortran_loses_its_underscore),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
