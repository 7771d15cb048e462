/* What an export says about the run. Each string is one clean line. */
#pragma once

#include "reports/labels/labels.h"

/* The caller frees it. */
char *heading_command(const Profile *profile);

typedef void HeadingVisitor(void *context, const char *topic, const char *text);

/* Visits what a reader must know about the counts: what was counted, and what qualifies it. */
void heading_visit(const Labels *labels, HeadingVisitor *visit, void *context);
