/* Judges rows that are known only as ranges of values, because they were printed with few digits.
 * A row passes if every choice of results passes, and fails if every choice fails. */
#ifndef HARNESS_FILES_READINGS_H
#define HARNESS_FILES_READINGS_H

#include "harness/files/problem.h"

/* `pieces` holds the same rows under each reading. */
bool readings_judge(problem_verdict *verdict, const contract *claim,
                    const batch pieces[READING_COUNT], reason *why);

#endif
