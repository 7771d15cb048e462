/* Keeps a restartable sequence (see rseq(2)) restartable when it is translated.
 *
 * The translation of each of its instructions is a small sequence of its own, which the kernel
 * aborts as usual. If the thread is preempted between two of them, the kernel clears the
 * thread's pointer to the current sequence instead, and the next translation notices that as it
 * swaps its own pointer in. Either way, the thread goes on at the translation of the program's
 * abort handler. */
#pragma once

#include "driver/engine/fast/translation/instrumentation.h"
#include "driver/engine/fast/translation/spec.h"

/* These two write the code before and after a basic block. Outside a sequence they write
 * nothing. */
void rseq_write_prologue(TranslationWriter *writer);
void rseq_write_epilogue(TranslationWriter *writer);

/* Returns where a thread goes on if it calls the runtime on its way to `address`. Such a call
 * aborts a sequence, because the kernel may not notice that the thread sleeps in the runtime. */
uint64_t rseq_resume_address(const TranslationSpec *spec, uint64_t address);
