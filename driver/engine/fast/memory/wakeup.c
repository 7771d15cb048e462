#include "driver/engine/fast/memory/wakeup.h"

#include <glib.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver/engine/fast/runtime/shared.h"

G_STATIC_ASSERT(sizeof(pthread_mutex_t) <= sizeof(((SharedState *)NULL)->host_lock));

struct Wakeup {
    SharedState *shared;
    int fd;
    GThread *thread;
    bool is_ending;
};

static pthread_mutex_t *lock_of(const Wakeup *wakeup)
{
    return (pthread_mutex_t *)(void *)wakeup->shared->host_lock;
}

static void *relay_wakeups(void *data)
{
    Wakeup *wakeup = data;
    while (!SHARED_LOAD(wakeup->is_ending)) {
        syscall(SYS_futex, &wakeup->shared->wakeups, FUTEX_WAIT, 0, NULL);
        if (SHARED_SWAP(wakeup->shared->wakeups, 0))
            eventfd_write(wakeup->fd, 1);
    }
    return NULL;
}

Wakeup *wakeup_new(SharedState *shared, int fd)
{
    Wakeup *wakeup = g_new(Wakeup, 1);
    *wakeup = (Wakeup){shared, fd};
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(lock_of(wakeup), &attributes);
    pthread_mutex_lock(lock_of(wakeup));
    wakeup->thread = g_thread_new("wakeup", relay_wakeups, wakeup);
    return wakeup;
}

void wakeup_free(Wakeup *wakeup)
{
    SHARED_STORE(wakeup->is_ending, true);
    SHARED_SWAP(wakeup->shared->wakeups, 1);
    syscall(SYS_futex, &wakeup->shared->wakeups, FUTEX_WAKE, 1);
    g_thread_join(wakeup->thread);
    pthread_mutex_unlock(lock_of(wakeup));
    g_free(wakeup);
}
