/* Has the assembler copy a file into the program, as a string. The Makefile must name the file as a
 * prerequisite of the object. */
#pragma once

#define EMBED(symbol, path)                                                                        \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #symbol "\n" #symbol ":\n"                                                   \
            ".incbin \"" path "\"\n"                                                               \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char symbol[] /* NOLINT(bugprone-macro-parentheses) */
