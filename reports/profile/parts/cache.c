#include "reports/profile/parts/cache.h"

#include "reports/profile/schema/keys.h"

static const SchemaField data_misses_keys[] = {
    FIELD(COUNT, "d1_misses", DataMisses, d1),
    FIELD(COUNT, "ll_misses", DataMisses, ll),
};
const Schema data_misses_schema = SCHEMA(DataMisses, data_misses_keys);

static const SchemaField geometry_keys[] = {
    MEMBER(COUNT, CacheGeometry, size, SETTING),
    MEMBER(COUNT, CacheGeometry, ways, SETTING),
    MEMBER(COUNT, CacheGeometry, line, SETTING),
};
static const Schema geometry_schema = SCHEMA(CacheGeometry, geometry_keys);

static const SchemaField caches_keys[] = {
    MEMBER(OBJECT, ProfileCaches, i1, .schema = &geometry_schema),
    MEMBER(OBJECT, ProfileCaches, d1, .schema = &geometry_schema),
    MEMBER(OBJECT, ProfileCaches, ll, .schema = &geometry_schema),
};
static const Schema caches_schema = SCHEMA(ProfileCaches, caches_keys);

static const SchemaField data_keys[] = {
    SUBOBJECT("caches", &caches_schema),
};

static const SchemaField counter_keys[] = {
    FIELD(COUNT, "i1_misses", CacheCounters, i1, .title = "I1 misses"),
    FIELD(COUNT, "d1_misses", CacheCounters, d1, .title = "D1 misses"),
    FIELD(COUNT, "ll_misses", CacheCounters, ll, .title = "LL misses"),
    FIELD(COUNT, "d1_store_misses", CacheCounters, d1_stores),
    FIELD(COUNT, "ll_store_misses", CacheCounters, ll_stores),
    FIELD(COUNT, "ll_fetch_misses", CacheCounters, ll_fetches),
};

const ProfilePart cache_part = {
    .name = "cache misses",
    .option = "--cache",
    .marker = "caches",
    .data = SCHEMA(ProfileCaches, data_keys),
    .counters = SCHEMA(CacheCounters, counter_keys),
    .settings = "caches' geometry",
};
