/* Renders a document as Markdown. */
#pragma once

#include "reports/document/document.h"

Renderer formats_markdown;
