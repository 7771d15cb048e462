/* The errors of making a Decoder. Decoding itself never fails. */
#pragma once

#include <glib.h>

#define DECODER_ERROR (decoder_error_quark())
GQuark decoder_error_quark(void);
enum { DECODER_ERROR_ARCHITECTURE, DECODER_ERROR_LIBRARY };
