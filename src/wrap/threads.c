#include "wrap/threads.h"

#include "wrap/libraries.h"

/* What pthread_atfork calls, from the static part of glibc. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *dso);

hr_thread_key hr_threads_watch(void (*ended)(void *value), void (*forked)(void))
{
    __register_atfork(NULL, NULL, forked, NULL);
    hr_thread_key self = {0};
    __typeof__(pthread_key_create) *create = hr_libraries_symbol("pthread_key_create");
    if (create && create(&self.key, ended) == 0)
        self.set = hr_libraries_symbol("pthread_setspecific");
    return self;
}
