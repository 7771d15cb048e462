/* Says each warning and remark once on the HTML page. A warning about the whole run is at the top.
 * Any other is at the first table that has it, and the top names that table. Further tables and
 * charts with the same warning have a link to it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct HtmlNotes HtmlNotes;

/* All texts that are passed in must outlive the notes. */
HtmlNotes *html_notes_new(void);
void html_notes_free(HtmlNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtmlNotes, html_notes_free)

/* Adds warnings (char *) about the whole run. These must come before any others. */
void html_notes_add_general(HtmlNotes *notes, const GPtrArray *warnings);

/* Appends the warnings of a table or chart, which is in the section with this id and title. */
void html_notes_warn(HtmlNotes *notes, GString *out, const GPtrArray *warnings, const char *id,
                     const char *title);

/* Returns true the first time that it gets this text. */
bool html_notes_is_new(HtmlNotes *notes, const char *remark);

/* Returns how many different warnings there are. */
uint32_t html_notes_count(const HtmlNotes *notes);

/* Appends the box for the top of the page, if there are any warnings. */
void html_notes_write(const HtmlNotes *notes, GString *out);
