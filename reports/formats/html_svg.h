/* Puts a chart on the HTML page. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Appends an SVG file as an element whose ids begin with `prefix`, or fails and appends nothing. */
bool html_svg(GString *out, const char *svg, const char *prefix, GError **error);
