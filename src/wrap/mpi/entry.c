/* Where every wrapped call of MPI comes in. This library loads no MPI and knows no ABI: at MPI_Init
 * it finds which MPI the program has, and loads the recorder that was built for it.
 *
 * Only calls in C are recorded. Each Fortran binding converts its handles, statuses and special
 * addresses and then calls MPI_X or PMPI_X, so its entry here only notes who called it. */
#include "wrap/mpi/call.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORM_BITS = 3, FORMS = 1 << FORM_BITS, FORM_LARGE = 2, FORM_FORTRAN = 4 };

static const char forms[FORMS][2][16] = {
    {"MPI_", ""},  {"PMPI_", ""},     {"MPI_", "_c"},      {"PMPI_", "_c"},
    {"mpi_", "_"}, {"mpi_", "_f08_"}, {"mpi_", "_f08ts_"}, {"mpi_", "_f08ts_large_"},
};

/* Without pointers, which every program would have to relocate. */
static const struct {
    char names[2][28];
    uint8_t argument_count;
} calls[HR_MPI_CALLS] = {
#define HR_CALL(name, fortran, action, arguments) {{#name, #fortran}, sizeof(arguments) - 1},
#include "wire/mpi_calls.h"
#undef HR_CALL
};

/* Each is known by a symbol that its mpi.h refers to. */
static const struct {
    char name[8], symbol[24];
} abis[] = {{"openmpi", "ompi_mpi_comm_world"}, {"mpich", "MPIR_Dup_fn"}};

/* A definition outside the global scope, and the library whose calls reach it. Plug-ins may each
 * bring an MPI, or stubs for one, of their own. */
typedef struct binding {
    uintptr_t start, end;
    hr_word_function *next;
    const struct binding *earlier;
} binding;

static hr_word_function *nexts[HR_MPI_CALLS * FORMS];
static const binding *bindings[HR_MPI_CALLS * FORMS];
static hr_mpi_recorder *recorder;

HR_THREAD_LOCAL hr_mpi_thread_state hr_mpi_thread;

typedef struct {
    size_t skip;
    char path[PATH_MAX];
} library_search;

static int library_name(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    library_search *search = argument;
    if (search->skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

/* A library in which the name is found stays loaded. */
static void *library_symbol(const char *path, const char *name)
{
    void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = library ? dlsym(library, name) : NULL;
    if (library && !found)
        dlclose(library);
    return found;
}

/* An MPI that came with a plug-in or a Python module is outside the global scope. */
static void *local_symbol_find(const char *name, const char *caller)
{
    void *found = library_symbol(caller, name);
    for (size_t i = 1; !found; i++) {
        library_search search = {.skip = i};
        if (!dl_iterate_phdr(library_name, &search))
            break;
        found = library_symbol(search.path, name);
    }
    return found;
}

typedef struct {
    uintptr_t address;
    binding bounds; /* of the code around it */
    const char *path;
} caller_search;

static int caller_place(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    caller_search *search = argument;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && search->address - start < segment->p_memsz) {
            search->bounds = (binding){start, .end = start + segment->p_memsz};
            search->path = library->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static hr_mpi_recorder *recorder_load(const char *caller)
{
    Dl_info own, mpi;
    for (size_t i = 0; i < sizeof abis / sizeof *abis; i++) {
        void *init = dlsym(RTLD_NEXT, "PMPI_Init");
        init = init ? init : library_symbol(caller, "PMPI_Init");
        init =
            init || library_symbol(caller, "MPI_Init") ? init : local_symbol_find("PMPI_Init", "");
        void *library =
            init && dladdr(init, &mpi) ? dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!library || !dlsym(library, abis[i].symbol) || !dladdr(nexts, &own))
            continue;
        /* The recorder names no MPI library, so that it serves every one with this ABI. */
        dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/libheadroom-mpi-%s.so",
                 (int)(strrchr(own.dli_fname, '/') - own.dli_fname), own.dli_fname, abis[i].name);
        void *loaded = dlopen(path, RTLD_NOW);
        return loaded ? (hr_mpi_recorder *)dlsym(loaded, HR_MPI_RECORDER) : NULL;
    }
    return NULL;
}

/* For a program that took the presence of a name here as a sign that its MPI has that call. */
static uintptr_t call_refuse(uintptr_t first, ...)
{
    (void)first;
    return 1; /* anything but MPI_SUCCESS */
}

static void binding_add(unsigned entry, binding bounds, hr_word_function *next)
{
    binding *added = malloc(sizeof *added);
    if (!added)
        return;
    *added = (binding){bounds.start, bounds.end, next, NULL};
    while (!__atomic_compare_exchange_n(&bindings[entry], &added->earlier, added, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
} // NOLINT(clang-analyzer-unix.Malloc): the list holds it

__attribute__((noinline, cold)) static hr_word_function *next_find(unsigned entry, uintptr_t from)
{
    for (const binding *known = __atomic_load_n(&bindings[entry], __ATOMIC_ACQUIRE); known;
         known = known->earlier)
        if (from >= known->start && from < known->end)
            return known->next;
    unsigned number = entry >> FORM_BITS, form = entry % FORMS;
    int error = errno;
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", forms[form][0], calls[number].names[form >= FORM_FORTRAN],
             forms[form][1]);
    caller_search caller = {from, {from, .end = from + 1}, ""};
    dl_iterate_phdr(caller_place, &caller);
    hr_word_function *next = (hr_word_function *)dlsym(RTLD_NEXT, name);
    if (next)
        __atomic_store_n(&nexts[entry], next, __ATOMIC_RELAXED);
    else if ((next = (hr_word_function *)local_symbol_find(name, caller.path)))
        binding_add(entry, caller.bounds, next);
    if (!recorder && (number == HR_CALL_Init || number == HR_CALL_Init_thread))
        recorder = recorder_load(caller.path);
    dlerror();
    errno = error;
    return next ? next : call_refuse;
}

uintptr_t hr_mpi_enter(uintptr_t *words, unsigned entry);

uintptr_t hr_mpi_enter(uintptr_t *words, unsigned entry) // NOLINT(readability-non-const-parameter)
{
    enum { FORTRAN_EXTRAS = 2 }; /* the error code, and the length of a text */
    hr_word_function *next = __atomic_load_n(&nexts[entry], __ATOMIC_RELAXED);
    uintptr_t outer_site = hr_mpi_thread.fortran_site;
    hr_wrapped_call call = {
        words,
        next ? next : next_find(entry, words[HR_WORD_RETURN]),
        outer_site ? outer_site : words[HR_WORD_RETURN] - 1,
        entry >> FORM_BITS,
        entry,
        entry & FORM_LARGE,
        calls[entry >> FORM_BITS].argument_count + (entry & FORM_FORTRAN ? FORTRAN_EXTRAS : 0) >
            HR_FEW_ARGUMENTS,
    };
    if (hr_mpi_thread.recording || !recorder)
        return hr_wrapped_call_pass(&call);
    uintptr_t result;
    if (entry & FORM_FORTRAN) {
        hr_mpi_thread.fortran_site = call.site;
        result = hr_wrapped_call_pass(&call);
        hr_mpi_thread.fortran_site = outer_site;
    } else {
        hr_mpi_thread.recording = true;
        result = (uintptr_t)recorder(&call);
        hr_mpi_thread.recording = false;
    }
    return result;
}
