/* Finds out by experiment where a kernel fails and what it computes, with no list of faults, and
 * whether the cause of one failure also explains fresh inputs. docs/findings.md has the method, and
 * the report's schema the record that is left in found->study. All return false if memory is short.
 */
#pragma once

#include "harness/diagnose/investigate.h"

/* `failing` failed with `found`. `spec` is the case that it came from, or NULL. The budget counts
 * launches and values, never time, so the outcome is the same on every run. */
bool study_run(diagnosis *found, const device_kernel *subject, const problem *failing,
               const case_spec *spec);

/* Adds what is wrong with the smallest input. */
bool study_shrunk(diagnosis *found, const device_kernel *subject, const problem *smallest);

/* For results that were computed elsewhere. `row` is the one that failed, or NULL to leave out its
 * description. */
bool study_given(diagnosis *found, const contract *claim, const batch *row);

/* Tries the advice of a trial that failed, on the same input or on what `spec` gives for it. */
void study_advice(diagnosis *found, const device_kernel *subject, const problem *posed,
                  const case_spec *spec, const judgement *before);
