#include "wrap/openmp/gomp_runtime.h"

#include "wrap/loads.h"
#include "wrap/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* glibc has this from 2.35 on. It is declared here, so that a build on an older one uses it too. */
typedef struct {
    uint64_t flags;
    uintptr_t start, end, link_map, more[8];
} loaded_object;
__attribute__((weak, visibility("default"))) int
object_find(const void *address, loaded_object *found) __asm__("_dl_find_object");

/* The entry points that one compiler calls. */
typedef struct {
    const char *hallmark; /* one that every runtime has */
    const char *prefixes[2];
} interface;

static const interface gcc = {"GOMP_barrier", {"GOMP_", "omp_"}};
static const interface llvm = {"__kmpc_barrier", {"__kmpc_", "__kmpc_"}};

#define NAME(name, ...) #name,
static const char *const call_names[] = {HR_GOMP_CALLS(NAME)};

typedef struct caller {
    struct caller *next;
    const interface *uses;
    uintptr_t start, end;
    const hr_gomp *runtime; /* NULL if it has none */
    uintptr_t stamp;        /* see stamp_of() */
    bool is_initial, is_unloaded;
} caller;

/* No lock guards these, since a thread may hold the loader's while it waits for another that is
 * here. Two threads that find the same thing at once each add it. */
static struct {
    hr_gomp *runtimes;
    caller *callers;
} known;

#define FIRST(list) __atomic_load_n(&(list), __ATOMIC_ACQUIRE)
#define PREPEND(list, item)                                                                        \
    while (!__atomic_compare_exchange_n(&(list), &(item)->next, item, false, __ATOMIC_RELEASE,     \
                                        __ATOMIC_RELAXED))

static HR_THREAD_LOCAL const caller *last_caller;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_runtime(const hr_library *library, const void *uses)
{
    return hr_library_symbol(library, ((const interface *)uses)->hallmark) &&
           hr_library_symbol(library, "omp_get_thread_num");
}

/* The loader's own calls, which clear dlerror and wait for its lock. All are there in a program
 * that has loaded a library for itself, and no other needs them. */
#define LOADER(name) ((__typeof__(name) *)hr_libraries_symbol(#name))

static void *library_open(const hr_library *library)
{
    return LOADER(dlopen)
               ? LOADER(dlopen)(library->index ? library->path : NULL, RTLD_LAZY | RTLD_NOLOAD)
               : NULL;
}

typedef struct {
    const char *name;
    size_t before;
} layer_search;

/* A library that the user has put ahead of the runtime. The program itself is ahead of this one. */
static bool is_layer(const hr_library *library, const void *argument)
{
    const layer_search *search = argument;
    return library->index > 0 && library->index < search->before &&
           hr_library_is_initial(library) && hr_library_symbol(library, search->name) &&
           !is_runtime(library, &gcc);
}

static void calls_fill(hr_gomp *runtime, const hr_library *library)
{
    for (size_t i = 0; i < HR_GOMP_CALL_COUNT; i++) {
        hr_library layer;
        bool is_layered =
            !starts_with(call_names[i], "omp_get_") &&
            hr_library_find(is_layer, &(layer_search){call_names[i], library->index}, &layer);
        runtime->calls[i] = hr_library_symbol(is_layered ? &layer : library, call_names[i]);
        runtime->has_layer |= is_layered;
    }
}

/* One that came by dlopen is kept loaded, so the calls stay where they are. */
static const hr_gomp *runtime_in(const hr_library *library)
{
    for (const hr_gomp *runtime = FIRST(known.runtimes); runtime; runtime = runtime->next)
        if (runtime->start == library->start)
            return runtime;
    if (!is_runtime(library, &gcc))
        return NULL;
    if (!hr_library_is_initial(library))
        library_open(library);
    hr_gomp *runtime = hr_memory_take(sizeof *runtime);
    if (!runtime)
        abort(); /* as libgomp does with no memory; there is no call to pass this one to */
    runtime->start = library->start;
    runtime->is_llvm = is_runtime(library, &llvm);
    calls_fill(runtime, library);
    PREPEND(known.runtimes, runtime)
    {
    }
    return runtime;
}

static const hr_gomp *runtime_at(const void *address)
{
    hr_library library;
    return hr_library_at((uintptr_t)address, &library) ? runtime_in(&library) : NULL;
}

void hr_gomp_library_note(const hr_library *library)
{
    if (hr_library_is_initial(library))
        return;
    for (caller *old = FIRST(known.callers); old; old = old->next)
        if (old->start < library->end && library->start < old->end)
            __atomic_store_n(&old->is_unloaded, true, __ATOMIC_RELAXED);
    runtime_in(library);
}

typedef struct {
    const interface *uses;
    const hr_gomp *runtime;
} bound_search;

/* Where the loader has bound one of the library's calls that are not wrapped. */
static bool reference_follow(const hr_library *library, const hr_reference *reference,
                             void *argument)
{
    bound_search *search = argument;
    if ((starts_with(reference->name, search->uses->prefixes[0]) ||
         starts_with(reference->name, search->uses->prefixes[1])) &&
        !hr_library_holds(library, *reference->slot))
        search->runtime = runtime_at(*(void **)reference->slot);
    return search->runtime != NULL;
}

typedef struct {
    const interface *uses;
    const hr_library *first;
} rival_search;

static bool is_rival(const hr_library *library, const void *argument)
{
    const rival_search *search = argument;
    return library->start != search->first->start && is_runtime(library, search->uses);
}

/* It tries the global scope, which only it knows, and then the library's own. */
static const hr_gomp *loader_ask(const interface *uses, const hr_library *library)
{
    void *handle = library_open(library);
    if (!handle)
        return NULL;
    const hr_gomp *runtime = runtime_at(LOADER(dlsym)(RTLD_DEFAULT, uses->hallmark));
    runtime = runtime ? runtime : runtime_at(LOADER(dlsym)(handle, uses->hallmark));
    LOADER(dlclose)(handle);
    LOADER(dlerror)();
    return runtime;
}

static const hr_gomp *runtime_search(const interface *uses, const hr_library *library)
{
    bound_search bound = {.uses = uses};
    hr_library first;
    if (hr_library_holds(library, (uintptr_t)&known) ||
        hr_library_references_visit(library, reference_follow, &bound) ||
        !hr_library_find(is_runtime, uses, &first))
        return bound.runtime;
    if (hr_library_is_initial(&first) ||
        !hr_library_find(is_rival, &(rival_search){uses, &first}, NULL))
        return runtime_in(&first);
    return loader_ask(uses, library);
}

/* It changes when another library takes the place of the one at this address, even one that does
 * not announce itself (loads.h). It is 0 for generated code, and where glibc is too old to tell. */
static inline uintptr_t stamp_of(const void *code)
{
    loaded_object found;
    if (!object_find || object_find(code, &found) != 0)
        return 0;
    return found.link_map + 31 * found.end;
}

static inline bool holds(const caller *candidate, const interface *uses, const void *code)
{
    return candidate->uses == uses && (uintptr_t)code >= candidate->start &&
           (uintptr_t)code < candidate->end &&
           (candidate->is_initial || (!__atomic_load_n(&candidate->is_unloaded, __ATOMIC_RELAXED) &&
                                      candidate->stamp == stamp_of(code)));
}

__attribute__((noinline, cold)) static const hr_gomp *caller_add(const interface *uses,
                                                                 const void *code)
{
    hr_library library;
    if (!hr_library_at((uintptr_t)code, &library))
        return NULL;
    int saved_errno = errno;
    const hr_gomp *runtime = runtime_search(uses, &library);
    errno = saved_errno;
    caller *added = hr_memory_take(sizeof *added);
    if (added) {
        *added = (caller){.uses = uses,
                          .start = library.start,
                          .end = library.end,
                          .runtime = runtime,
                          .stamp = stamp_of(code),
                          .is_initial = hr_library_is_initial(&library)};
        PREPEND(known.callers, added)
        {
        }
    }
    return runtime;
}

__attribute__((noinline)) static const hr_gomp *runtime_any(const interface *uses)
{
    if (uses == &gcc && hr_gomp_enclosing())
        return hr_gomp_enclosing();
    const hr_gomp *runtime = FIRST(known.runtimes);
    while (runtime && uses == &llvm && !runtime->is_llvm)
        runtime = runtime->next;
    hr_library first;
    return runtime || !hr_library_find(is_runtime, uses, &first) ? runtime : runtime_in(&first);
}

__attribute__((noinline)) static const hr_gomp *runtime_find(const interface *uses,
                                                             const void *code)
{
    const caller *found = FIRST(known.callers);
    while (found && !holds(found, uses, code))
        found = found->next;
    last_caller = found;
    const hr_gomp *runtime = NULL;
    if (found)
        runtime = found->runtime;
    else if (!object_find || stamp_of(code)) /* else it is generated code */
        runtime = caller_add(uses, code);
    return runtime ? runtime : runtime_any(uses);
}

static inline const hr_gomp *runtime_of(const interface *uses, const void *code)
{
    const caller *last = last_caller;
    if (last && holds(last, uses, code) && last->runtime)
        return last->runtime;
    return runtime_find(uses, code);
}

const hr_gomp *hr_gomp_of(const void *code)
{
    return runtime_of(&gcc, code);
}

const hr_gomp *hr_gomp_llvm_of(const void *code)
{
    return runtime_of(&llvm, code);
}
