/* Translates AArch64. This file has the instructions for integers, branches and the system. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool aarch64_translate(Translator *t);
