/* Sums the profiles of several processes or runs, as if they had run one after another.
 *
 * Rows that describe the same thing are summed, and the first of them gives the description:
 *
 *   modules, files   by path
 *   functions        by module, name and file
 *   instructions     by module, offset and bytes
 *   globals          by module, name and size; namesakes within a profile pair off in order
 *   sites            by module, function, file and line, or offset if there is no line
 *   origins          by site and frames; namesakes pair off in order
 *   objects          by area, name, type and frame, as for sites; namesakes pair off in order
 *   strides          by instruction, object, kind and stride
 *   layouts          by name, size and members
 *   fields           by layout or object, name and place
 *
 * An object's ranges take the widest of their widths. Each process has its own memory, so touched
 * bytes and lines, working sets and instances are summed too.
 *
 * Threads and allocations stay apart. Their numbers and ids continue from the highest of the
 * earlier profiles, and `born` and `died` from those profiles' instructions, so a block that was
 * never freed dies with its own process. Peaks are those of the highest single profile.
 *
 * `run` is the first profile's, but for `summed`, and `incomplete_reason` the first that is given.
 * Engines that differ make "mixed". A part that only some profiles have is left out, and a note
 * says so. If that is the heap, its areas count as "other", as they do in a run without it, and the
 * data objects go too. So does a part whose caches, predictors or line size differ. */
#pragma once

#include "reports/profile/profile.h"

/* A new profile that shares nothing with the inputs. It has rows for the `max_allocations` most
 * accessed blocks; among equals, the oldest.
 *
 * Fails with a PROFILE_ERROR if there is no profile, if architectures differ, or if a sum passes
 * 2^63 - 1, which is the most that a saved profile can hold. */
Profile *profile_merge(const Profile *const *profiles, size_t count, uint32_t max_allocations,
                       GError **error);
