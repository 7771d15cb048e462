/* Holds the parts of the HTML page that its script unpacks only when they are needed. These
 * fragments are numbered from 0, and compressed in chunks, so that the page of a large profile
 * opens quickly and can be sent by mail. html_data.js reads them. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct HtmlData HtmlData;

HtmlData *html_data_new(void);
void html_data_free(HtmlData *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtmlData, html_data_free)

/* Returns the fragment's number. It must have no form feed, which html_text() never writes. */
uint32_t html_data_add(HtmlData *data, const GString *fragment);

/* Appends the elements that hold all the fragments. */
void html_data_write(HtmlData *data, GString *out);
