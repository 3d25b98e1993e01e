#include "wrap/mpi/bindings.h"

#include "wrap/loads.h"

#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(performance-no-int-to-ptr): slots hold addresses as numbers

static const struct {
    char prefix[8], suffix[16];
    bool is_fortran, large;
} forms[] = {
    {"MPI_", "", false, false},       {"PMPI_", "", false, false},
    {"MPI_", "_c", false, true},      {"PMPI_", "_c", false, true},
    {"mpi_", "_", true, false},       {"mpi_", "_f08_", true, false},
    {"mpi_", "_f08ts_", true, false}, {"mpi_", "_f08ts_large_", true, true},
};

/* Without pointers, which every program would have to relocate. */
static const struct {
    char names[2][28];
    uint8_t length, argument_count;
} calls[HR_MPI_CALLS] = {
#define HR_CALL(name, fortran, action, arguments)                                                  \
    {{#name, #fortran}, sizeof #name - 1, sizeof(arguments) - 1},
#include "wire/mpi_calls.h"
#undef HR_CALL
};

extern const char hr_mpi_thunks[] __attribute__((visibility("hidden")));

hr_mpi_binding hr_mpi_bindings[HR_MPI_BINDINGS];
static size_t binding_count;

/* Fills in what the name tells, if it is one of a call that is recorded. */
static bool name_parse(const char *name, hr_mpi_binding *binding)
{
    enum { FORTRAN_EXTRAS = 2 }; /* the error code, and the length of a text */
    const char *start = name + (name[0] == 'P');
    if ((start[0] | ' ') != 'm' || (start[1] | ' ') != 'p')
        return false;
    for (size_t form = 0; form < sizeof forms / sizeof *forms; form++) {
        size_t skip = strlen(forms[form].prefix), rest = strlen(forms[form].suffix);
        size_t length = strlen(name) - skip - rest;
        bool is_fortran = forms[form].is_fortran;
        if (strlen(name) < skip + rest || strncmp(name, forms[form].prefix, skip) != 0 ||
            strcmp(name + skip + length, forms[form].suffix) != 0)
            continue;
        for (size_t number = 0; number < HR_MPI_CALLS; number++) {
            if (calls[number].length != length ||
                strncmp(name + skip, calls[number].names[is_fortran], length) != 0)
                continue;
            int count = calls[number].argument_count + (is_fortran ? FORTRAN_EXTRAS : 0);
            *binding = (hr_mpi_binding){.number = (uint16_t)number,
                                        .form = (uint8_t)form,
                                        .is_fortran = is_fortran,
                                        .large = forms[form].large,
                                        .has_many = count > HR_FEW_ARGUMENTS};
            return true;
        }
    }
    return false;
}

static uintptr_t thunk_of(const hr_mpi_binding *binding)
{
    return (uintptr_t)hr_mpi_thunks + (size_t)(binding - hr_mpi_bindings) * HR_MPI_THUNK_BYTES;
}

/* What a lazy binding leads to until the loader has bound it. */
static hr_word_function *loader_entry(const hr_mpi_binding *binding)
{
#ifdef __x86_64__
    return (hr_word_function *)binding->lazy_code;
#else
    return (hr_word_function *)(thunk_of(binding) + HR_MPI_THUNK_BYTES / 2);
#endif
}

/* References to one function share a thunk, so pointers to it stay equal. A lazy slot takes over
 * from one that an unloaded library had at its address. */
static hr_mpi_binding *binding_place(const hr_mpi_binding *wanted)
{
    for (hr_mpi_binding *known = hr_mpi_bindings; known < hr_mpi_bindings + binding_count;
         known++) {
        if (known->lazy_slot != wanted->lazy_slot)
            continue;
        if (wanted->lazy_slot ||
            (known->next == wanted->next && known->number == wanted->number &&
             known->large == wanted->large && known->is_fortran == wanted->is_fortran))
            return known;
    }
    return binding_count < HR_MPI_BINDINGS ? &hr_mpi_bindings[binding_count++] : NULL;
}

typedef struct {
    const char *name;
    hr_library_test *test;
    const void *argument;
} question;

static bool defines(const hr_library *library, const void *argument)
{
    return hr_library_symbol(library, ((const question *)argument)->name) != NULL;
}

static bool defines_and_fails(const hr_library *library, const void *argument)
{
    const question *asked = argument;
    return defines(library, asked) && !asked->test(library, asked->argument);
}

static bool is_mpi_of(const hr_library *mpi, const void *argument)
{
    const hr_library *user = argument;
    return hr_library_symbol(mpi, "PMPI_Init") &&
           (mpi->start == user->start || hr_library_needs(user, hr_library_name(mpi)));
}

/* Between libraries that have none, a name such as mpi_start_ may mean anything. */
static bool has_mpi(const hr_library *library, const void *unused)
{
    (void)unused;
    return hr_library_find(is_mpi_of, library, NULL);
}

/* A lazy slot's relocation is changed to name the binding. So the loader still chooses the function
 * at the first call, and stores it there and not over the thunk. */
static bool reference_divert(const hr_library *library, const hr_reference *reference,
                             void *argument)
{
    hr_mpi_binding wanted;
    if (!name_parse(reference->name, &wanted) || reference->relocation->r_addend)
        return false;
    bool *is_user = argument;
    *is_user = *is_user || has_mpi(library, NULL);
    uintptr_t target = *reference->slot;
    hr_library owner;
    if (hr_library_at(target, &owner) &&
        (uintptr_t)hr_library_symbol(&owner, reference->name) == target) {
        if (!*is_user && !has_mpi(&owner, NULL))
            return false;
        wanted.next = (hr_word_function *)target;
    } else if (reference->may_be_lazy && hr_library_holds(library, target)) {
        if (!*is_user &&
            hr_library_find(defines_and_fails, &(question){reference->name, has_mpi, NULL}, NULL))
            return false;
        wanted.lazy_slot = reference->slot;
        wanted.lazy_code = target;
    } else {
        return false;
    }
    hr_mpi_binding *binding = binding_place(&wanted);
    if (!binding)
        return false;
    *binding = wanted;
    if (wanted.lazy_slot)
        binding->next = loader_entry(binding);
    if (hr_library_write(library, reference->slot, thunk_of(binding)) && wanted.lazy_slot &&
        !hr_library_write(library, &reference->relocation->r_offset,
                          (uintptr_t)&binding->next - library->base))
        hr_library_write(library, reference->slot, target);
    return false;
}

void hr_mpi_library_note(const hr_library *library)
{
    hr_library_references_visit(library, reference_divert, &(bool){false});
}

bool hr_mpi_binding_is_bound(const hr_mpi_binding *binding)
{
    return !binding->lazy_slot ||
           __atomic_load_n(&binding->next, __ATOMIC_RELAXED) != loader_entry(binding);
}

bool hr_mpi_binding_reaches(const hr_mpi_binding *binding, hr_library_test *test,
                            const void *argument)
{
    hr_library library, caller;
    if (hr_mpi_binding_is_bound(binding))
        return hr_library_at((uintptr_t)binding->next, &library) && test(&library, argument);
    char name[64];
    question asked = {name, test, argument};
    snprintf(name, sizeof name, "%s%s%s", forms[binding->form].prefix,
             calls[binding->number].names[binding->is_fortran], forms[binding->form].suffix);
    if (!hr_library_find(defines, &asked, &library) || !hr_library_at(binding->lazy_code, &caller))
        return false;
    if (hr_library_is_initial(&library) && hr_library_is_initial(&caller))
        return test(&library, argument);
    return test(&caller, argument) || !hr_library_find(defines_and_fails, &asked, NULL);
}

// NOLINTEND(performance-no-int-to-ptr)
