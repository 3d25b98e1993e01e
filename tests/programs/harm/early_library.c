/* A library that works and starts a thread in its constructor, as OpenBLAS does. */
#include "../cases.h"

#include <pthread.h>

static void *work(void *unused)
{
    burn(1000);
    return unused;
}

__attribute__((constructor)) static void library_start(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    burn(200);
    flops_expect("*", 1200);
}
