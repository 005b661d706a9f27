/* What the files of librowcert share. */
#pragma once

#include "harness/judge/result.h"
#include "harness/run/target.h"

#include <rowcert/rowcert.h>

/* This thread's message. */
reason *library_reason(void);

/* What a public function returns. */
static inline const char *library_outcome(bool succeeded) {
    return succeeded ? NULL : library_reason()->text;
}

#define library_fail(...) library_outcome(reason_set(library_reason(), __VA_ARGS__))

/* False, with this thread's message set, for an argument that is NULL. */
static inline bool library_given(const void *argument, const char *name) {
    return argument != NULL || reason_set(library_reason(), "the %s is NULL", name);
}

/* The judge needs subnormals and rounding to nearest. The program around it may have set other
 * modes, as loading anything built with -ffast-math does. Enter puts the defaults on this thread
 * and its OpenMP threads, and leave brings the program's own back. */
void library_enter(void);
void library_leave(void);

/* Calls `launch` in the modes that this thread had before library_enter(). */
const char *library_launch(const char *(*launch)(const rowcert_call *), const rowcert_call *call);

/* Tries a reproducer on the target's one kernel. run_result_free() the result in either case. */
bool library_replay(run_result *result, target *subject, const char *path, bool diagnoses,
                    reason *why);

bool library_report(rowcert_report **report, const run_result *result, reason *why);
