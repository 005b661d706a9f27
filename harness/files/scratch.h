/* Nameless temporary files, for what is too large to hold in memory. */
#pragma once

#include "harness/base/reason.h"

#include <stdio.h>

/* In $TMPDIR, which tmpfile() ignores. fclose() removes it. */
FILE *scratch_open(reason *why);

/* False if anything that was written has been lost. */
bool scratch_flush(FILE *file, reason *why);
