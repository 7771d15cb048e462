#include "driver/decode/decoder_error.h"

GQuark decoder_error_quark(void)
{
    return g_quark_from_static_string("decoder-error");
}
