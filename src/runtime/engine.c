/* Starts and stops the runtime. Only here is the C library used, before any of the program runs. */
#include "runtime/engine.h"

#include "runtime/cache.h"
#include "runtime/live.h"
#include "runtime/memory.h"
#include "runtime/paths.h"
#include "runtime/sampler.h"
#include "runtime/signals.h"
#include "runtime/switch.h"
#include "runtime/ticks.h"
#include "runtime/window.h"
#include "trace/reuse.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

struct hr_engine hr_engine;

extern const char __ehdr_start[], __etext[];

/* These sanitisers replace malloc, and count on being started before anything can call it. */
__attribute__((weak, visibility("default"))) void __tsan_init(void), __msan_init(void);

bool hr_engine_translates(const hr_module *module)
{
    if (!module || module->native || hr_range_holds(hr_engine.own_code, module->code.start))
        return false;
    if (hr_engine.mode != HR_MODE_SAMPLE)
        return hr_engine.mode == HR_MODE_COUNT;
    for (const hr_wrapped *call = hr_wrapped_calls; call->name; call++)
        if (hr_range_holds(module->code, (uintptr_t)call->real))
            return true;
    return hr_range_holds(module->code, (uintptr_t)getauxval) ||
           module->bias == hr_engine.loader_bias;
}

hr_handover hr_wrapped_resolve(hr_wrapped *call)
{
    if (!call->real) /* a constructor has run before ours */
        call->real = dlsym(RTLD_NEXT, call->name);
    return (hr_handover){(uintptr_t)call->real, hr_thread_current() != NULL};
}

uintptr_t hr_wrapped_skip(uintptr_t pc)
{
    if (hr_range_holds(hr_engine.own_code, pc))
        for (const hr_wrapped *call = hr_wrapped_calls; call->name; call++)
            if (pc == (uintptr_t)call->wrapper)
                return (uintptr_t)call->real;
    return pc;
}

/* A namespace of its own keeps Zydis, and the C library that it calls, out of the program's. */
static bool decoder_load(void)
{
    unsigned eax, ebx, ecx = 0, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
        return false;
    void *zydis = dlmopen(LM_ID_NEWLM, HR_ZYDIS_NAME, RTLD_NOW);
    void *memory = hr_map_inherited(NULL, hr_decoder_bytes(), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!zydis || !memory)
        return false;
    hr_zydis_decode = dlsym(zydis, "ZydisDecoderDecodeFull");
    hr_engine.decoder = hr_decoder_init(
        memory, (hr_zydis){dlsym(zydis, "ZydisDecoderInit"), hr_zydis_decode_keeping_vectors});
    return true;
}

/* With a shadow stack, a return that is not made by `ret` is fatal. */
static bool has_shadow_stack(void)
{
    const int shadow_stack_status = 0x5005;
    uint64_t features = 0;
    return hr_syscall(SYS_arch_prctl, shadow_stack_status, &features) == 0 && features;
}

static const char *base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

static bool engine_start(const char *folder, const char *name)
{
    hr_engine.own_code = (hr_range){(uintptr_t)__ehdr_start, (uintptr_t)__etext};
    hr_engine.loader_bias = getauxval(AT_BASE);
    hr_modules_init();
    hr_ticks_start();
    hr_pmu_configure(getenv(HR_ENV_PMU));
    hr_windows_configure(getenv(HR_ENV_CACHES), getenv(HR_ENV_RANKS));
    if (has_shadow_stack() || !decoder_load() || !hr_cache_start() || !hr_live_open(folder, name))
        return false;
    uint64_t all = UINT64_MAX, mask = 0;
    hr_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    hr_engine.mode = getenv(HR_ENV_NO_COUNT) ? HR_MODE_SAMPLE : HR_MODE_COUNT;
    hr_thread *thread = hr_thread_take();
    if (thread) {
        hr_signals_start();
        hr_thread_begin(thread);
        mask = hr_signal_mask_adopt(thread, mask);
    } else {
        hr_engine.mode = HR_MODE_OFF;
    }
    hr_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return thread != NULL;
}

bool hr_runtime_start(int argc, char **argv, char **environment)
{
    /* The C library's constructor has yet to do this, and an allocator may read its settings as
     * soon as the loader calls it. */
    if (!environ)
        environ = environment;
    if (__tsan_init)
        __tsan_init();
    if (__msan_init)
        __msan_init();
    int saved_errno = errno;
    for (hr_wrapped *call = hr_wrapped_calls; call->name; call++)
        hr_wrapped_resolve(call);
    const char *folder = getenv(HR_ENV_LIVE);
    bool started = folder && engine_start(folder, base_name(argc > 0 ? argv[0] : ""));
    errno = saved_errno;
    return started && hr_engine.mode == HR_MODE_COUNT;
}

bool hr_runtime_stop(void)
{
    if (!hr_thread_current())
        return false;
    /* Native code exits unseen, so the times are settled here too. */
    uint64_t mask = hr_lock_blocking();
    hr_process_settle(hr_thread_current(), HR_END_EXIT);
    hr_unlock_unblocking(mask);
    return hr_engine.mode == HR_MODE_COUNT;
}

void hr_engine_restart(hr_thread *thread)
{
    hr_heap_forget();
    hr_modules_forget();
    hr_paths_forget();
    hr_accounts_forget(thread);
    if (hr_threads_restart(thread) && hr_cache_start()) {
        hr_thread_begin(thread);
        hr_accounts_restart(thread);
    } else {
        hr_engine.mode = HR_MODE_OFF;
        hr_signals_hand_back(thread);
    }
}

void hr_engine_retire(hr_thread *thread)
{
    hr_process_settle(thread, HR_END_UNSEEN);
    hr_live->cut = 1;
    hr_engine.mode = HR_MODE_OFF;
    for (uint32_t i = 0; hr_thread_at(i); i++)
        hr_sampler_stop(hr_thread_at(i));
    hr_signals_hand_back(thread);
}
