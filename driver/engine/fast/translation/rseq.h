/* Keeps a restartable sequence restartable when it runs as copies.
 *
 * The copy of each of its instructions is a little sequence of its own, which the kernel aborts as
 * usual. If the thread is preempted between two of them, the kernel clears its pointer to the
 * current sequence instead. The next copy finds that as it swaps its own pointer in. Either way,
 * the thread goes on at the copy of the program's abort handler. */
#pragma once

#include "driver/engine/fast/translation/translate.h"
#include "driver/engine/fast/translation/writer.h"

/* These come before and after the rest of a block, and write nothing outside a sequence. */
void rseq_write_prologue(TranslationWriter *writer);
void rseq_write_epilogue(TranslationWriter *writer);

/* Where a thread goes on that calls the runtime on its way to `address`. The kernel need not notice
 * if it sleeps there, so that aborts a sequence. */
uint64_t rseq_resume_address(const TranslationSpec *spec, uint64_t address);
