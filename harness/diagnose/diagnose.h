/* Names the likely cause of a failure from one row's inputs and outputs. docs/faults.md lists the
 * causes. With a kernel at hand, investigate.h can tell more. */
#pragma once

#include "harness/judge/result.h"

/* Sets the cause and the explanation of found->failure, which the judge found in `row`: a batch of
 * that one row, with outputs that were computed elsewhere. Given the kernel's name, it also keeps
 * the row as the reproducer. False only if memory is short. */
bool diagnose_row(diagnosis *found, const contract *claim, const batch *row, const char *kernel,
                  reason *why);
