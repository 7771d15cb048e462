/* Renders a document as text for a terminal. */
#pragma once

#include "reports/document/document.h"

Renderer formats_text;
