/* Puts text on the HTML page. All text goes through html_text(), so that what it writes holds no
 * '<', quote or line end, and may go in an element or an attribute. */
#pragma once

#include "reports/util/display.h"

void html_text(GString *out, const char *text);

/* Ends an opening tag, and appends a clean name. One beyond `width` is elided, and whole in the
 * title. */
enum { HTML_NAME_WIDTH = 90 };
void html_name(GString *out, const char *name, uint32_t width, Elision elision);

/* Appends <TAG ATTRIBUTES>text</TAG>, where `opening` is "TAG ATTRIBUTES". */
void html_element(GString *out, const char *opening, const char *text);
