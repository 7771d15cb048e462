/* Translates Thumb's instructions of 16 bits. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool arm_translate_narrow(Translator *t);
