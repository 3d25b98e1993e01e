/* Steps for Rust, whose compiler has other flags and no OpenMP. */
#include "base/string_list.h"
#include "profile/advice/rules.h"

#include <stdlib.h>
#include <string.h>

#define NATIVE "RUSTFLAGS=\"-C target-cpu=native\""

/* Each takes the place of its rule's step, where that has the words for C and Fortran. */
static const struct {
    const char *rule, *words, *step;
} steps[] = {
    {"unoptimised", "-O3", "Build with cargo --release, or rustc -O; -g can stay."},
    {"old_isa", "-march", "Build with " NATIVE "."},
    {"narrow_vectors", "-march", "Build with " NATIVE ", or use the intrinsics of std::arch."},
    {"not_vectorised", "-march",
     "Build with " NATIVE ", walk slices with iterators so that no index is checked, and keep "
     "several partial sums."},
    {"no_fma", "-march", "Use mul_add, as Rust never fuses. The last digits may change."},
    {"dependent_chain", "-march",
     "If it is a sum, keep several partial sums, as with chunks_exact. If not, interleave "
     "independent rows."},
    {"divides", "-march",
     "Multiply by a reciprocal that is worked out once, and build with " NATIVE "."},
    {"maths_calls", "-march", "Keep results that repeat, and write small powers as products."},
    {"small_calls", "-flto",
     "Mark small functions #[inline] or build with -C lto, and call them directly, not through "
     "`dyn`."},
    {"one_thread", "with OpenMP",
     "Share out the outermost loop, as with Rayon or std::thread::scope."},
};

/* A release build has no source lines, and is known by the function that calls `main`. */
static bool is_rust(const hr_recording *recording, hr_site site)
{
    if (site.source.file)
        return hr_ends_with(site.source.file, ".rs");
    HR_EACH (symbol, recording->symbols)
        if (site.function && symbol->module == site.function->module &&
            hr_starts_with(recording->strings.items + symbol->name, "std::rt::lang_start"))
            return true;
    return false;
}

void hr_advise_on_rust(hr_advice *advice, const hr_profile *profile)
{
    HR_EACH (action, advice->actions) {
        for (size_t i = 0; i < HR_LENGTH(steps); i++) {
            if (strcmp(action->rule, steps[i].rule) != 0 || !strstr(action->step, steps[i].words) ||
                !is_rust(profile->recording, action->site))
                continue;
            free(action->step);
            action->step = hr_string_copy(steps[i].step);
        }
    }
}
