/* A Binary reads its tables when they are first asked for, and a ProfileBuilder makes rows as it
 * goes, so only one thread at a time may use either. This lock says which.
 *
 * The tracer's thread holds it from the start of a recording to its end, and lends it out only
 * while it delivers an event. So the recorder and the analyses take it for each use of those two,
 * and no other code needs to. They may take it again while they hold it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GRecMutex mutex;
    bool is_lent; /* Only the tracer's thread uses this. */
} SymbolLock;

static inline GRecMutex *symbol_lock_take(SymbolLock *lock)
{
    /* The other thread mostly lets go sooner than a sleeping thread could be woken. */
    enum { TRIES = 200 };
    for (int i = 0; i < TRIES; i++)
        if (g_rec_mutex_trylock(&lock->mutex))
            return &lock->mutex;
    g_rec_mutex_lock(&lock->mutex);
    return &lock->mutex;
}

/* Holds the lock until the end of the enclosing block. */
#define SYMBOL_LOCK_HOLD(lock)                                                                     \
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) held_lock = symbol_lock_take(lock)

/* The tracer's thread calls these two, outside any SYMBOL_LOCK_HOLD(). It must lend the lock before
 * it waits for the analyses' thread. Each does nothing if it is done already. */
static inline void symbol_lock_lend(SymbolLock *lock)
{
    if (!lock->is_lent)
        g_rec_mutex_unlock(&lock->mutex);
    lock->is_lent = true;
}

static inline void symbol_lock_reclaim(SymbolLock *lock)
{
    if (lock->is_lent)
        symbol_lock_take(lock);
    lock->is_lent = false;
}
