/* Translates AArch64's loads and stores. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool a64_translate_memory(Translator *t);
