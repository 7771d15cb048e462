#include "driver/engine/fast/wakeup.h"

#include <glib.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver/engine/fast/shared.h"

G_STATIC_ASSERT(sizeof(pthread_mutex_t) <= sizeof(((Shared *)NULL)->host_lock));

struct Doorbell {
    Shared *shared;
    int fd;
    GThread *thread;
    bool is_ending;
};

static pthread_mutex_t *lock_of(const Doorbell *doorbell)
{
    return (pthread_mutex_t *)(void *)doorbell->shared->host_lock;
}

static void *listen_for_rings(void *data)
{
    Doorbell *doorbell = data;
    while (!SHARED_LOAD(doorbell->is_ending)) {
        syscall(SYS_futex, &doorbell->shared->rings, FUTEX_WAIT, 0, NULL);
        if (SHARED_SWAP(doorbell->shared->rings, 0))
            eventfd_write(doorbell->fd, 1);
    }
    return NULL;
}

Doorbell *doorbell_new(Shared *shared, int fd)
{
    Doorbell *doorbell = g_new(Doorbell, 1);
    *doorbell = (Doorbell){shared, fd};
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(lock_of(doorbell), &attributes);
    pthread_mutex_lock(lock_of(doorbell));
    doorbell->thread = g_thread_new("doorbell", listen_for_rings, doorbell);
    return doorbell;
}

void doorbell_free(Doorbell *doorbell)
{
    SHARED_STORE(doorbell->is_ending, true);
    SHARED_SWAP(doorbell->shared->rings, 1);
    syscall(SYS_futex, &doorbell->shared->rings, FUTEX_WAKE, 1);
    g_thread_join(doorbell->thread);
    pthread_mutex_unlock(lock_of(doorbell));
    g_free(doorbell);
}
