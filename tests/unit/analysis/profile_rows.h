/* Finds the rows of a profile, and fails the test if one is missing. */
#pragma once

#include "tests/unit/analysis/fake_engine.h"

/* Returns the row of `rows` whose first member is this name, or NULL. */
const void *find_named(const GArray *rows, const char *name);

const ProfileFunction *function_row(const Profile *profile, const char *name);
const ProfileAllocation *block_row(const Profile *profile, uint64_t id);
Traffic area_traffic(const Profile *profile, const char *name);
Traffic global_traffic(const Profile *profile, const char *name);
/* Returns the sum of the call edges from one function to another. */
ProfileCall edges_between(const Profile *profile, const char *caller, const char *callee);

/* These are macros so that a failure names the test's line. */
#define assert_function(profile, name, own, with_callees, times)                                   \
    do {                                                                                           \
        const ProfileFunction *row = function_row(profile, name);                                  \
        assert_int_equal(row->self.instructions, own);                                             \
        assert_int_equal(row->inclusive.instructions, with_callees);                               \
        assert_int_equal(row->calls, times);                                                       \
    } while (0)

/* The arguments after the first are those of a Traffic's initialiser. */
#define assert_traffic(traffic, ...)                                                               \
    do {                                                                                           \
        const Traffic found = traffic;                                                             \
        const Traffic wanted = {__VA_ARGS__};                                                      \
        assert_int_equal(found.loads, wanted.loads);                                               \
        assert_int_equal(found.stores, wanted.stores);                                             \
        assert_int_equal(found.bytes_read, wanted.bytes_read);                                     \
        assert_int_equal(found.bytes_written, wanted.bytes_written);                               \
    } while (0)

#define READS(count, bytes) .loads = (count), .bytes_read = (bytes)
#define WRITES(count, bytes) .stores = (count), .bytes_written = (bytes)
