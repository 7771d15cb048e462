/* A Binary reads its tables when they are first asked for, and a ProfileBuilder makes rows as it
 * goes, so only one thread at a time may use either. This lock says which.
 *
 * The tracer's thread holds it from the start of a recording to its end, and lets go only while it
 * delivers an event. So the recorder and the analyses take it for each use of those two, and no
 * other code needs to. They may take it again while they hold it. */
#pragma once

#include <glib.h>

typedef GRecMutex SymbolLock;

static inline SymbolLock *symbol_lock_take(SymbolLock *lock)
{
    /* The tracer's thread mostly lets go sooner than a sleeping thread could be woken. */
    enum { TRIES = 200 };
    for (int i = 0; i < TRIES; i++)
        if (g_rec_mutex_trylock(lock))
            return lock;
    g_rec_mutex_lock(lock);
    return lock;
}

/* Holds the lock until the end of the enclosing block. */
#define SYMBOL_LOCK_HOLD(lock)                                                                     \
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) held_lock = symbol_lock_take(lock)
