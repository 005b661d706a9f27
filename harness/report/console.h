/* Text for a terminal, or a log, of 100 columns. */
#pragma once

#include "harness/base/page.h"
#include "harness/base/reason.h"
#include "harness/report/grid.h"

enum { CONSOLE_COLUMNS = 100 };

/* Prints `label`, then `text` wrapped under its own start. It takes over `text`, a JSON string;
 * NULL counts as a lack of memory. */
void console_paragraph(page *out, const char *label, json_t *text);

/* Sets the colour of one of wording_tone()'s tones, or with NULL ends it. Only a terminal gets it.
 */
void console_colour(page *out, const char *tone);

/* Flushes, and says whether all was printed. */
bool console_finish(page *out, reason *why);

void console_grid(page *out, const json_t *grid);
