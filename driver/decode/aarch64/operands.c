/* Parses the text of the operands, and finds which of them are read and written. */
#include <stdlib.h>
#include <string.h>

#include "driver/decode/aarch64/decoded.h"

static const char SIZES[] = "bhsdq";

static uint8_t read_number(const char **at)
{
    char *end;
    const uint8_t number = (uint8_t)strtoul(*at, &end, 0);
    *at = end;
    return number;
}

static uint8_t size_of(char letter)
{
    const char *found = letter ? strchr(SIZES, letter) : NULL;
    return found ? (uint8_t)(1 << (found - SIZES)) : 0;
}

static bool is_word(const char *at, const char *word)
{
    return g_str_has_prefix(at, word) && !g_ascii_isalnum(at[strlen(word)]);
}

/* Parses the forms v3.4s, v3.s[1], v3.4b[1], {v3.4s, v4.4s} and {v3.s, v4.s}[1]. */
static const char *parse_vector(const char *at, A64Operand *operand)
{
    const char *list_end = *at == '{' ? strchr(at, '}') : NULL;
    for (const char *c = at; list_end && c < list_end; c++)
        operand->count += *c == ',';
    at += strspn(at, "{ v");
    operand->kind = A64_VECTOR;
    operand->number = read_number(&at);
    at += *at == '.';
    operand->lanes = g_ascii_isdigit(*at) ? read_number(&at) : 1;
    operand->size = size_of(*at);
    at = list_end ? list_end + 1 : at + (*at != '\0');
    operand->has_index = *at == '[';
    operand->is_packed = !operand->has_index;
    if (operand->has_index) {
        at++;
        operand->index = read_number(&at);
    }
    return at;
}

static const char *parse_operand(const char *at, A64Operand *operand)
{
    *operand = (A64Operand){.number = REGISTER_NONE, .count = 1, .lanes = 1};
    const char *digits = at + (*at != '\0');
    const bool is_numbered =
        g_ascii_isdigit(*digits) && strchr(",].", digits[strspn(digits, "0123456789")]);
    const bool is_sp = is_word(at, "sp") || is_word(at, "wsp");
    if (*at == '#') {
        operand->kind = A64_IMMEDIATE;
        operand->value = (int64_t)g_ascii_strtoull(digits, NULL, 0);
    } else if (*at == '{' || (*at == 'v' && is_numbered)) {
        at = parse_vector(at, operand);
    } else if (is_sp || is_word(at, "wzr") || is_word(at, "xzr") ||
               (is_numbered && strchr("wx", *at))) {
        operand->kind = A64_GENERAL;
        operand->size = *at == 'w' ? 4 : 8;
        operand->number = is_sp ? A64_SP : is_numbered ? read_number(&digits) : REGISTER_NONE;
    } else if (is_numbered && size_of(*at)) {
        operand->kind = A64_VECTOR;
        operand->size = size_of(*at);
        operand->number = read_number(&digits);
    }
    return at;
}

/* A shift or an extension belongs to the operand before it. */
static bool parse_modifier(const char *at, A64Operand *operand)
{
    const bool extends = *at && strchr("su", *at) && g_str_has_prefix(at + 1, "xt");
    if (!extends && !is_word(at, "lsl") && !is_word(at, "lsr") && !is_word(at, "asr") &&
        !is_word(at, "ror") && !is_word(at, "msl"))
        return false;
    if (extends && at[3] != 'x') {
        operand->extension = *at == 's' ? A64_SIGNED : A64_UNSIGNED;
        operand->extended_size = at[3] == 'w' ? 4 : size_of(at[3]);
    }
    operand->shift_kind = is_word(at, "lsr")   ? SHIFT_RIGHT
                          : is_word(at, "asr") ? SHIFT_SIGNED
                          : is_word(at, "ror") ? SHIFT_ROTATE
                                               : SHIFT_LEFT;
    at += strcspn(at, "#,]");
    const uint8_t amount = *at++ == '#' ? read_number(&at) : 0;
    if (operand->kind == A64_IMMEDIATE)
        operand->value = (int64_t)((uint64_t)operand->value << amount % 64);
    else
        operand->shift = amount;
    return true;
}

static const char *next_operand(const char *at)
{
    at += strcspn(at, ",");
    return at + strspn(at, ", ");
}

/* `at` is just past the [. */
static void parse_address(const char *at, A64Address *address)
{
    A64Operand base;
    parse_operand(at, &base);
    *address = (A64Address){true, base.number, {A64_IMMEDIATE, REGISTER_NONE}};
    if (strstr(at, "]!"))
        address->mode = A64_PRE_INDEX;
    else if (strstr(at, "],"))
        address->mode = A64_POST_INDEX;
    at = next_operand(at);
    if (*at)
        parse_modifier(next_operand(parse_operand(at, &address->offset)), &address->offset);
}

void a64_parse_operands(A64Decoded *decoded)
{
    for (const char *at = decoded->operand_text; *at; at = next_operand(at)) {
        if (*at == '[') {
            parse_address(at + 1, &decoded->memory);
            return;
        }
        const bool modifies =
            decoded->count && parse_modifier(at, &decoded->operands[decoded->count - 1]);
        if (!modifies && decoded->count < A64_MAX_OPERANDS)
            at = parse_operand(at, &decoded->operands[decoded->count++]);
    }
}

static bool is_scalable(uint32_t word)
{
    const uint32_t group = word >> 25 & 15;
    return group == 2 || (group == 0 && word >> 31);
}

static const A64Rule *find_rule(A64Rules *rules, const A64Decoded *decoded)
{
    /* SVE and SME use many of the same names. */
    if (is_scalable(decoded->word))
        return a64_rules_find(rules, "");
    if (!a64_is_among(decoded, " dc ic "))
        return a64_rules_find(rules, decoded->name);
    g_autofree char *name = g_strdup_printf(
        "%s %.*s", decoded->name, (int)strcspn(decoded->operand_text, ","), decoded->operand_text);
    return a64_rules_find(rules, name);
}

static bool cancels(const A64Decoded *decoded)
{
    const A64Operand *a = &decoded->operands[1], *b = &decoded->operands[2];
    return a64_has_trait(decoded, A64_CANCELS) && a->kind == b->kind && a->number == b->number &&
           !b->shift && b->extension == A64_WHOLE;
}

/* Corrects the rule where the operands change what a mnemonic means. */
static void refine_rule(A64Decoded *decoded)
{
    A64Rule *rule = &decoded->rule;
    const A64Operand *operands = decoded->operands;
    const bool names_flags = (decoded->word & 0xffdfffe0) == 0xd51b4200;
    if (names_flags)
        rule->traits |= strcmp(decoded->name, "mrs") == 0 ? A64_READS_FLAGS : A64_SETS_FLAGS;
    else if (rule->class == CLASS_RETURN && decoded->count == 0)
        rule->traits |= A64_READS_LINK;
    else if (a64_has_trait(decoded, A64_BITWISE) && operands[1].kind == A64_IMMEDIATE)
        rule->direction = UPDATES_FIRST;
    else if (cancels(decoded))
        *rule = (A64Rule){CLASS_MOVE, .traits = A64_CANCELS};
    else if (a64_is_among(decoded, " sshll sshll2 ushll ushll2 ") && operands[2].value == 0)
        *rule = (A64Rule){CLASS_MOVE};
}

void a64_apply_rule(A64Rules *rules, A64Decoded *decoded)
{
    /* Each row has a bit for each operand that is written, and then for each that is read. */
    static const uint8_t directions[][2] = {
        [WRITES_FIRST] = {1, 0xfe},  [UPDATES_FIRST] = {1, 0xff}, [UPDATES_TWO] = {3, 0xff},
        [WRITES_SECOND] = {2, 0xfd}, [WRITES_ALL] = {0xff, 0},    [WRITES_NONE] = {0, 0xff},
    };
    decoded->rule = *find_rule(rules, decoded);
    if (decoded->rule.class == CLASS_UNCLASSIFIED)
        return;
    refine_rule(decoded);
    const uint8_t *direction = directions[decoded->rule.direction];
    const bool is_constant = cancels(decoded);
    for (uint32_t i = 0; i < decoded->count; i++) {
        A64Operand *operand = &decoded->operands[i];
        const bool is_register = operand->kind == A64_GENERAL || operand->kind == A64_VECTOR;
        operand->is_written = is_register && direction[0] >> i & 1;
        operand->is_read = is_register && direction[1] >> i & 1 && !is_constant;
    }
}
