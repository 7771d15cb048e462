/* Decides whether to spin before sleeping. Spinning pays only while the other side is running on
 * another processor. On a busy machine it keeps that side from running, so each failure in a row
 * doubles the number of waits that go without it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A SpinHistory starts as all zeros. */
typedef struct {
    uint32_t failures, skips;
} SpinHistory;

/* These are always inlined, since the runtime can call nothing outside itself. */
static inline __attribute__((always_inline)) bool spin_is_worthwhile(SpinHistory *history)
{
    if (history->skips == 0)
        return true;
    history->skips--;
    return false;
}

static inline __attribute__((always_inline)) void spin_succeeded(SpinHistory *history)
{
    history->failures = 0;
}

static inline __attribute__((always_inline)) void spin_failed(SpinHistory *history)
{
    enum { FREE_FAILURES = 2, MOST_FAILURES = 10 };
    history->failures += history->failures < MOST_FAILURES;
    history->skips = 1U << history->failures >> (FREE_FAILURES + 1);
}
