/* Disassembles what came after Armv8.0, which Capstone 4 rejects or leaves nameless.
 *
 * A row has the bits of an encoding, highest first, with a letter for each field; and its text:
 *
 *   {ab:one|two|...}   a choice by fields a and b side by side; "?", or none left, is reserved
 *   <ab>               their value; a 0 or 1 among the letters stands for that bit
 *   <-ab> <16-ab>      the same as a signed number, or taken from 16
 *   <.ab>              as an 8-bit floating-point constant
 *
 * Register 31 is the zero register after w or x, and the stack pointer after X. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "driver/decode/aarch64/decoded.h"
#include "driver/decode/bits.h"

#define ND "nnnnn ddddd"
#define BY_Q(field, narrow, wide) "v<" field ">.{q:" narrow "|" wide "}"
#define HALVES(field) BY_Q(field, "4h", "8h")
#define SINGLES(field) BY_Q(field, "2s", "4s")
#define BYTES(field) BY_Q(field, "8b", "16b")
#define FEW_HALVES(field) BY_Q(field, "2h", "4h")
#define INTEGERS(field) "v<" field ">.{zq:?|?|4h|8h|2s|4s}"
#define FLOATS(field) "v<" field ">.{zq:?|?|4h|8h|2s|4s|?|2d}"
#define TWO(as) " " as("d") ", " as("n")
#define THREE(as) TWO(as) ", " as("m")
#define HALF(field) "h<" field ">"
#define SCALAR(field) "{z:?|h|s}<" field ">"
#define WHOLE_16B(field) "v<" field ">.16b"
#define WHOLE_4S(field) "v<" field ">.4s"
#define WHOLE_2D(field) "v<" field ">.2d"
#define HALF_ELEMENT ", v<m>.h[<hlk>]"
#define GENERAL(field) "{s:w|x}<" field ">"
#define SIZED(field) "{z:w|w|w|x}<" field ">"
#define SIZE "{z:b|h||} "
#define ORDER "{a:|a}{r:|l}"
#define ATOMIC "{o:add|clr|eor|set|smax|smin|umax|umin}"
#define CONDITION "{c:eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al|nv}"
#define HINT "1101 0101 0000 0011 0010 "

static const struct {
    const char *bits, *text;
} encodings[] = {
    /* Atomics and ordered accesses */
    {"zz111000 0r1mmmmm 0ooo00 nnnnn 11111", "st" ATOMIC "{r:|l}" SIZE SIZED("m") ", [X<n>]"},
    {"zz111000 ar1mmmmm 0ooo00" ND, "ld" ATOMIC ORDER SIZE SIZED("m") ", " SIZED("d") ", [X<n>]"},
    {"zz111000 ar1mmmmm 100000" ND, "swp" ORDER SIZE SIZED("m") ", " SIZED("d") ", [X<n>]"},
    {"zz001000 1a1mmmmm r11111" ND, "cas" ORDER SIZE SIZED("m") ", " SIZED("d") ", [X<n>]"},
    {"0s001000 0a1mmmm0 r11111 nnnnn dddd0",
     "casp" ORDER " {s:w|x}<m0>, {s:w|x}<m1>, {s:w|x}<d0>, {s:w|x}<d1>, [X<n>]"},
    {"zz111000 10111111 110000" ND, "ldapr" SIZE SIZED("d") ", [X<n>]"},
    {"zz001000 1l011111 011111" ND, "{l:stllr|ldlar}" SIZE SIZED("d") ", [X<n>]"},
    {"zz011001 0l0 iiiiiiiii 00" ND, "{l:stlur|ldapur}" SIZE SIZED("d") ", [X<n>, #<-i>]"},
    {"zz011001 1s0 iiiiiiiii 00" ND, "ldapurs{zs:b x|b w|h x|h w|w x}<d>, [X<n>, #<-i>]"},

    /* Pointer authentication, hints, flags and caches */
    {"11111000 ki1 iiiiiiiii w1" ND, "ldra{k:a|b} x<d>, [X<n>, #<-i000>]{w:|!}"},
    {"11011010 11000001 000atk" ND, "{a:pac|aut}{t:i|d}{k:a|b} x<d>, X<n>"},
    {"11011010 11000001 001atk 11111 ddddd", "{a:pac|aut}{t:i|d}z{k:a|b} x<d>"},
    {"11011010 11000001 01000t 11111 ddddd", "xpac{t:i|d} x<d>"},
    {"10011010 110mmmmm 001100" ND, "pacga x<d>, x<n>, X<m>"},
    {"11010110 00l11111 00001k nnnnn 11111", "b{l:|l}ra{k:a|b}z x<n>"},
    {"11010111 00l11111 00001k" ND, "b{l:|l}ra{k:a|b} x<n>, X<d>"},
    {"11010110 ee011111 00001k 11111 11111", "{e:?|ret|eret}a{k:a|b}"},
    {HINT "0000 11o 11111", "{o:dgh|xpaclri}"},
    {HINT "0001 ak0 11111", "{a:pac|aut}i{k:a|b}1716"},
    {HINT "0010 ooo 11111", "{o:esb|psb csync|tsb csync|?|csdb}"},
    {HINT "0011 aks 11111", "{a:pac|aut}i{k:a|b}{s:z|sp}"},
    {HINT "0100 tt0 11111", "bti{t:| c| j| jc}"},
    {"11010101 00000011 0011 0000 111 11111", "sb"},
    {"11010101 00000000 0100 0000 0oo 11111", "{o:cfinv|xaflag|axflag}"},
    {"10111010 000 iiiiii 00001 nnnnn 0ffff", "rmif x<n>, #<i>, #<f>"},
    {"00111010 00000000 0z0010 nnnnn 01101", "setf{z:8|16} w<n>"},
    {"11010101 00001011 0111 110o 001 ddddd", "dc cva{o:p|dp}, x<d>"},
    {"00000000 00000000 iiiiiiii iiiiiiii", "udf #<i>"},

    /* Scalar half precision */
    {"00011110 11100 oooo 10000" ND,
     "f{o:mov|abs|neg|sqrt|?|?|?|?|rintn|rintp|rintm|rintz|rinta|?|rintx|rinti}" TWO(HALF)},
    {"00011110 111mmmmm oooo10" ND, "f{o:mul|div|add|sub|max|min|maxnm|minnm|nmul}" THREE(HALF)},
    {"00011111 11ommmmm saaaaa" ND, "f{o:|n}m{s:add|sub}" THREE(HALF) ", h<a>"},
    {"00011110 111mmmmm 001000 nnnnn ez000", "fcmp{e:|e} h<n>, {z:h<m>|#0.0}"},
    {"00011110 111mmmmm cccc01 nnnnn effff", "fccmp{e:|e} h<n>, h<m>, #<f>, " CONDITION},
    {"00011110 111mmmmm cccc11" ND, "fcsel" THREE(HALF) ", " CONDITION},
    {"00011110 111 iiiiiiii 100 00000 ddddd", "fmov h<d>, #<.i>"},
    {"s0011110 111rra0u 000000" ND, "fcvt{ar:n|p|m|z|a}{u:s|u} " GENERAL("d") ", h<n>"},
    {"s0011110 1110001u 000000" ND, "{u:s|u}cvtf h<d>, " GENERAL("n")},
    {"s0011110 11100110 000000" ND, "fmov " GENERAL("d") ", h<n>"},
    {"s0011110 11100111 000000" ND, "fmov h<d>, " GENERAL("n")},
    {"s0011110 1100001u kiiiii" ND, "{u:s|u}cvtf h<d>, {sk:?|w|x|x}<n>, #<64-ki>"},
    {"s0011110 1101100u kiiiii" ND, "fcvtz{u:s|u} {sk:?|w|x|x}<d>, h<n>, #<64-ki>"},
    {"01u11110 a10mmmmm 00ooo1" ND,
     "f{uao:?|?|?|mulx|cmeq|?|?|recps|?|?|?|?|?|?|?|rsqrts|?|?|?|?|cmge|acge|?|?|?|?|abd|?|cmgt|"
     "acgt}" THREE(HALF)},
    {"01u11110 a1111001 1ooo10" ND,
     "{uao:?|?|fcvtns|fcvtms|fcvtas|scvtf|?|?|?|?|fcvtps|fcvtzs|?|frecpe|?|frecpx|?|?|fcvtnu|"
     "fcvtmu|fcvtau|ucvtf|?|?|?|?|fcvtpu|fcvtzu|?|frsqrte}" TWO(HALF)},
    {"01u11110 11111000 11oo10" ND, "fcm{uo:gt|eq|lt|?|ge|le}" TWO(HALF) ", #0.0"},
    {"01011110 a0110000 11oo10" ND, "f{ao:maxnm|add|?|max|minnm|?|?|min}p h<d>, v<n>.2h"},
    {"01u11111 00lkmmmm oo01h0" ND, "f{uo:mla|mls|mul|?|?|?|mulx}" TWO(HALF) HALF_ELEMENT},
    {"01u11111 0001iiii 111oo1" ND, "{uo:scvtf|?|?|fcvtzs|ucvtf|?|?|fcvtzu}" TWO(HALF) ", #<16-i>"},

    /* Vectors of half precision */
    {"0qu01110 a10mmmmm 00ooo1" ND,
     "f{uao:maxnm|mla|add|mulx|cmeq|?|max|recps|minnm|mls|sub|?|?|?|min|rsqrts|maxnmp|?|addp|mul|"
     "cmge|acge|maxp|div|minnmp|?|abd|?|cmgt|acgt|minp}" THREE(HALVES)},
    {"0qu01110 a1111001 1ooo10" ND,
     "{uao:frintn|frintm|fcvtns|fcvtms|fcvtas|scvtf|?|?|frintp|frintz|fcvtps|fcvtzs|?|frecpe|?|?|"
     "frinta|frintx|fcvtnu|fcvtmu|fcvtau|ucvtf|?|?|?|frinti|fcvtpu|fcvtzu|?|frsqrte|?|fsqrt}" TWO(
         HALVES)},
    {"0qu01110 11111000 111110" ND, "f{u:abs|neg}" TWO(HALVES)},
    {"0qu01110 11111000 11oo10" ND, "fcm{uo:gt|eq|lt|?|ge|le}" TWO(HALVES) ", #0.0"},
    {"0q001110 a0110000 11oo10" ND, "f{a:max|min}{o:nm|?|?|}v h<d>, " HALVES("n")},
    {"0qu01111 00lkmmmm oo01h0" ND, "f{uo:mla|mls|mul|?|?|?|mulx}" TWO(HALVES) HALF_ELEMENT},
    {"0qu01111 0001iiii 111oo1" ND,
     "{uo:scvtf|?|?|fcvtzs|ucvtf|?|?|fcvtzu}" TWO(HALVES) ", #<16-i>"},
    {"0q001111 00000iii 111111 iiiii ddddd", "fmov " HALVES("d") ", #<.i>"},
    {"0qu01110 s01mmmmm 11o011" ND,
     "fml{s:a|s}l{uo:?||2} " SINGLES("d") ", " FEW_HALVES("n") ", " FEW_HALVES("m")},
    {"0qu01111 10lkmmmm os00h0" ND,
     "fml{s:a|s}l{uo:|?|?|2} " SINGLES("d") ", " FEW_HALVES("n") HALF_ELEMENT},

    /* Rounding multiplications, dot products and matrices */
    {"0q101110 zz0mmmmm 1000s1" ND, "sqrdml{s:a|s}h" THREE(INTEGERS)},
    {"01111110 zz0mmmmm 1000s1" ND, "sqrdml{s:a|s}h" THREE(SCALAR)},
    {"0q101111 zzlkmmmm 11s1h0" ND,
     "sqrdml{s:a|s}h" TWO(INTEGERS) ", {z:?|v<m>.h[<hlk>]|v<km>.s[<hl>]}"},
    {"01111111 zzlkmmmm 11s1h0" ND,
     "sqrdml{s:a|s}h" TWO(SCALAR) ", {z:?|v<m>.h[<hlk>]|v<km>.s[<hl>]}"},
    {"0qu01110 100mmmmm 1001o1" ND, "{uo:s|us|u}dot " SINGLES("d") ", " BYTES("n") ", " BYTES("m")},
    {"0qu01111 z0lmmmmm 111oh0" ND,
     "{uzo:?|su|s|us|?|?|u}dot " SINGLES("d") ", " BYTES("n") ", v<m>.4b[<hl>]"},
    {"01u01110 100mmmmm 1010o1" ND, "{uo:s|us|u}mmla v<d>.4s, v<n>.16b, v<m>.16b"},
    {"0q101110 010mmmmm 111111" ND, "bfdot " SINGLES("d") ", " HALVES("n") ", " HALVES("m")},
    {"0q001111 01lmmmmm 1111h0" ND, "bfdot " SINGLES("d") ", " HALVES("n") ", v<m>.2h[<hl>]"},
    {"0t101110 110mmmmm 111111" ND, "bfmlal{t:b|t} v<d>.4s, v<n>.8h, v<m>.8h"},
    {"0t001111 11lkmmmm 1111h0" ND, "bfmlal{t:b|t} v<d>.4s, v<n>.8h" HALF_ELEMENT},
    {"01101110 010mmmmm 111011" ND, "bfmmla v<d>.4s, v<n>.8h, v<m>.8h"},

    /* Complex numbers, conversions and rounding */
    {"0q101110 zz0mmmmm 110rr1" ND, "fcmla" THREE(FLOATS) ", #{r:0|90|180|270}"},
    {"0q101110 zz0mmmmm 111r01" ND, "fcadd" THREE(FLOATS) ", #{r:90|270}"},
    {"0q101111 01lmmmmm 0rr1h0" ND,
     "fcmla" TWO(HALVES) ", v<m>.h[{qh:<l>|?|<l>|<1l>}], #{r:0|90|180|270}"},
    {"01101111 100mmmmm 0rr1h0" ND, "fcmla" TWO(WHOLE_4S) ", v<m>.s[<h>], #{r:0|90|180|270}"},
    {"00011110 01100011 010000" ND, "bfcvt h<d>, s<n>"},
    {"0q001110 10100001 011010" ND, "bfcvtn{q:|2} " HALVES("d") ", v<n>.4s"},
    {"00011110 01111110 000000" ND, "fjcvtzs w<d>, d<n>"},
    {"00011110 0z10100o x10000" ND, "frint{o:32|64}{x:z|x} {z:s|d}<d>, {z:s|d}<n>"},
    {"0qx01110 0z100001 111o10" ND,
     "frint{o:32|64}{x:z|x} v<d>.{zq:2s|4s|?|2d}, v<n>.{zq:2s|4s|?|2d}"},

    /* SHA-3, SHA-512, SM3 and SM4 */
    {"11001110 00ommmmm 0aaaaa" ND, "{o:eor3|bcax}" THREE(WHOLE_16B) ", v<a>.16b"},
    {"11001110 100mmmmm iiiiii" ND, "xar" THREE(WHOLE_2D) ", #<i>"},
    {"11001110 011mmmmm 10000o" ND, "sha512h{o:|2} q<d>, q<n>, v<m>.2d"},
    {"11001110 011mmmmm 10001o" ND, "{o:sha512su1|rax1}" THREE(WHOLE_2D)},
    {"11001110 11000000 100000" ND, "sha512su0" TWO(WHOLE_2D)},
    {"11001110 010mmmmm 0aaaaa" ND, "sm3ss1" THREE(WHOLE_4S) ", v<a>.4s"},
    {"11001110 010mmmmm 10iioo" ND, "sm3tt{o:1a|1b|2a|2b}" TWO(WHOLE_4S) ", v<m>.s[<i>]"},
    {"11001110 011mmmmm 1100oo" ND, "{o:sm3partw1|sm3partw2|sm4ekey}" THREE(WHOLE_4S)},
    {"11001110 11000000 100001" ND, "sm4e" TWO(WHOLE_4S)},
};

typedef struct {
    const char *bits;
    uint32_t word;
    GString *text;
} Printer;

static bool matches(const char *bits, uint32_t word)
{
    for (; *bits; word <<= *bits++ != ' ')
        if (g_ascii_isdigit(*bits) && (uint32_t)(*bits - '0') != word >> 31)
            return false;
    return true;
}

/* Reads the letters at `*at`, and returns the value of those fields. */
static uint32_t read_fields(const Printer *printer, const char **at, uint32_t *width)
{
    uint32_t value = 0;
    for (*width = 0; g_ascii_isalnum(**at); ++*at) {
        if (g_ascii_isdigit(**at)) {
            value = value << 1 | (uint32_t)(**at - '0');
            ++*width;
            continue;
        }
        uint32_t word = printer->word;
        for (const char *bit = printer->bits; *bit; word <<= *bit++ != ' ') {
            if (*bit == **at) {
                value = value << 1 | word >> 31;
                ++*width;
            }
        }
    }
    return value;
}

static void write_float(GString *text, uint32_t bits)
{
    const double size = ldexp(16 + bits % 16, (int)bits_signed(bits >> 4, 3) - 3);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%.8f", bits >> 7 ? -size : size));
}

/* `at` is just past the <, and the result is at the >. */
static const char *write_number(const Printer *printer, const char *at)
{
    GString *text = printer->text;
    char *rest;
    const long minuend = g_ascii_isdigit(*at) ? strtol(at, &rest, 10) : 0;
    const bool subtracts = minuend && *rest == '-';
    const char form = *at;
    at = subtracts ? rest + 1 : at + !g_ascii_isalnum(form);
    uint32_t width;
    const uint32_t value = read_fields(printer, &at, &width);
    const char prefix = text->str[text->len - 1];
    if (prefix == 'X')
        g_string_append(g_string_truncate(text, text->len - 1), value == 31 ? "sp" : "x");
    if (form == '.')
        write_float(text, value);
    else if (form == '-' || subtracts)
        g_string_append_printf(text, "%ld",
                               subtracts ? minuend - value : bits_signed(value, width));
    else if (value != 31 || !strchr("wxX", prefix))
        g_string_append_printf(text, "%u", value);
    else if (prefix != 'X')
        g_string_append(text, "zr");
    return at;
}

/* `at` is just past the {. Returns the start of the chosen text, or NULL for a reserved
 * encoding. */
static const char *choose(const Printer *printer, const char *at)
{
    uint32_t width;
    for (uint32_t left = read_fields(printer, &at, &width); left > 0; left--) {
        at = strpbrk(at + 1, "|}");
        if (*at == '}')
            return NULL;
    }
    return at[1] == '?' ? NULL : at + 1;
}

static bool write_text(const Printer *printer, const char *at)
{
    while (at && *at) {
        if (*at == '{')
            at = choose(printer, at + 1);
        else if (*at == '|' || *at == '}')
            at = strchr(at, '}') + 1;
        else if (*at == '<')
            at = write_number(printer, at + 1) + 1;
        else
            g_string_append_c(printer->text, *at++);
    }
    return at != NULL;
}

bool a64_disassemble_extension(A64Decoded *decoded)
{
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        if (!matches(encodings[i].bits, decoded->word))
            continue;
        g_autoptr(GString) text = g_string_new("");
        if (!write_text(&(Printer){encodings[i].bits, decoded->word, text}, encodings[i].text))
            continue;
        const size_t length = strcspn(text->str, " ");
        g_strlcpy(decoded->name, text->str, length + 1);
        g_strlcpy(decoded->operand_text, text->str + MIN(length + 1, text->len),
                  sizeof decoded->operand_text);
        return true;
    }
    return false;
}
