/* Puts text into gnuplot scripts and data safely. */
#pragma once

#include "reports/util/display.h"

/* Like display_clean(), but also spells out the characters that a chart's font may lack. */
char *charts_clean(const char *text);
/* Appends such text as a quoted string that gnuplot, in a script or in data, takes literally. */
void charts_append_string(GString *out, const char *text);
/* Cleans any text, elides it to `width`, and appends it likewise. */
void charts_append_name(GString *out, const char *name, uint32_t width, Elision elision);
