/* Describes the run for the header of an exported file. Each string is one line, with control
 * characters escaped. */
#pragma once

#include "reports/labels/labels.h"

/* Returns the traced command line. The caller frees it. */
char *run_description_command(const Profile *profile);

typedef void RunDescriptionVisitor(void *context, const char *topic, const char *text);

/* Calls `visit` for each fact that a reader needs: what was counted, and the notes that qualify the
 * counts. */
void run_description_visit(const Labels *labels, RunDescriptionVisitor *visit, void *context);
