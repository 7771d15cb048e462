/* The counts of each struct's fields, which all the objects of that type add to. */
#pragma once

#include "driver/record/profile_builder.h"
#include "driver/symbols/types/types.h"

/* Part of an access: `size` bytes at an offset in a data object, or those of them in a mask. */
typedef struct {
    uint64_t offset, size;
    uint64_t byte_mask; /* 0 for all */
} Touch;

/* Whether it has any byte from `start` up to `end`. */
bool touch_covers(const Touch *touch, uint64_t start, uint64_t end);

typedef struct Sheets Sheets;
typedef struct Sheet Sheet;

Sheets *sheets_new(void);
void sheets_free(Sheets *sheets);

/* The sheet of a type that has members. */
Sheet *sheets_find(Sheets *sheets, const Type *type);
void sheet_add_instances(Sheet *sheet, uint64_t count);
/* Adds `heat` to each field that is covered, in each element if the object `repeats` the type.
 * The first is at offset `start`. */
void sheet_count(Sheet *sheet, uint64_t start, bool repeats, const Touch *touch, const Heat *heat);

/* Writes the layouts and their fields. */
void sheets_write(const Sheets *sheets, ProfileBuilder *builder);
