/* Puts text into gnuplot scripts and data safely. */
#pragma once

#include "reports/util/display.h"

/* Escapes like display_clean(), and also escapes the characters that a chart's font may lack. */
char *charts_clean(const char *text);
/* Appends cleaned text as a quoted string that gnuplot takes literally, in a script or in data. */
void charts_append_string(GString *out, const char *text);
/* Cleans any text, elides it to `width`, and appends it as a quoted string. */
void charts_append_name(GString *out, const char *name, uint32_t width, Elision elision);
