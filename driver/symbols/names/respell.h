/* Turns types from the spelling of source code into that of the demangler. */
#pragma once

/* "f(const char *text, unsigned n)" gives "f(char const*,unsigned int)", normalized as by
 * signature_normalize. A name that is not C++ may be garbled. The caller frees the result. */
char *respell_signature(const char *text);
