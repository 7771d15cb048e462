/* Chooses the tables of a default report in text, so that it takes about a screen. */
#pragma once

#include "reports/document/document.h"
#include "reports/profile/profile.h"

/* Removes the tables that do not fit, the least wanted first. The tables of what was asked for by
 * name, such as an estimate, always stay. */
void screen_fit(const Profile *profile, const Document *document);
