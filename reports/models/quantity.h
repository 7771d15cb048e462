/* Parses and formats physical quantities as people write them. The caller frees the strings. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reads "200MHz", "44.1 k", "48,000/s" or "2e8", from 0.001 to 1e15. */
bool quantity_parse_frequency(const char *text, double *hertz);

/* Formats a value with up to four digits and an SI prefix, as in "52.1 nJ" or "200 MHz". */
char *quantity_format(double value, const char *unit);

/* Formats a number with up to four digits, as in "0.125" or "1,843". A longer whole part keeps all
 * its digits. */
char *quantity_number(double value);
