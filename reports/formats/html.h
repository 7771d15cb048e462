/* Renders a document as one HTML page. */
#pragma once

#include "reports/document/document.h"

Renderer formats_html;
