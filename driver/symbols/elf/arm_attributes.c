#include "driver/symbols/elf/arm_attributes.h"

#include "driver/symbols/files/elf_file.h"

enum {
    TAG_FILE = 1,
    TAG_CPU_RAW_NAME = 4,
    TAG_CPU_NAME = 5,
    TAG_CPU_ARCH = 6,
    TAG_CPU_ARCH_PROFILE = 7,
    TAG_COMPATIBILITY = 32, /* It has a number and a string. Above it, odd tags have a string. */
};

static void skip_string(ByteCursor *cursor)
{
    while (cursor_unsigned(cursor, 1))
        continue;
}

/* The first subsection is that of the vendor "aeabi", and begins with the whole file's tags. */
CortexM binary_cortex_m(const Binary *binary)
{
    const ElfFile *file = binary_file(binary);
    if (file->header.e_machine != EM_ARM)
        return CORTEX_M_NONE;
    ByteCursor cursor = elf_file_cursor(file, elf_file_section_of_type(file, SHT_ARM_ATTRIBUTES));
    if (cursor_unsigned(&cursor, 1) != 'A')
        return CORTEX_M_NONE;
    cursor_take(&cursor, sizeof(uint32_t));
    skip_string(&cursor);
    if (cursor_unsigned(&cursor, 1) != TAG_FILE)
        return CORTEX_M_NONE;
    const uint64_t size = cursor_unsigned(&cursor, sizeof(uint32_t));
    ByteCursor tags = cursor_take(&cursor, size - 1 - sizeof(uint32_t));
    uint64_t arch = 0, profile = 0;
    while (cursor_left(&tags) > 0 && !tags.failed) {
        const uint64_t tag = cursor_leb128(&tags, false);
        const bool is_text =
            tag == TAG_CPU_RAW_NAME || tag == TAG_CPU_NAME || (tag > TAG_COMPATIBILITY && tag % 2);
        const uint64_t value = is_text ? 0 : cursor_leb128(&tags, false);
        if (is_text || tag == TAG_COMPATIBILITY)
            skip_string(&tags);
        arch = tag == TAG_CPU_ARCH ? value : arch;
        profile = tag == TAG_CPU_ARCH_PROFILE ? value : profile;
    }
    return profile == 'M' ? (CortexM)arch : CORTEX_M_NONE;
}
