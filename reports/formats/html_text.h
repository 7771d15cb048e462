/* Puts text on the HTML page. All text goes through html_text(), whose output has no '<', quote or
 * line end, and so is safe in an element or an attribute. */
#pragma once

#include "reports/util/display.h"

void html_text(GString *out, const char *text);

/* html_name() closes an opening tag, and appends a name that has been cleaned. A name wider than
 * `width` is elided, and the tag's title attribute then has it whole. */
enum { HTML_NAME_WIDTH = 90 };
void html_name(GString *out, const char *name, uint32_t width, Elision elision);

/* Appends a link to the section with this id. */
void html_link(GString *out, const char *id, const char *text);

/* Appends <TAG ATTRIBUTES>text</TAG>, where `opening` is "TAG ATTRIBUTES". */
void html_element(GString *out, const char *opening, const char *text);
