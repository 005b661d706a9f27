/* One kernel on one shape: judged first, and timed only if it passes. */
#pragma once

#include "harness/bench/shape.h"
#include "harness/bench/timing.h"

typedef struct {
    bench_shape shape;
    bool claimed;
    verdict_id verdict;
    reason cause;  /* unless it passed */
    timing timing; /* if it passed */
} measurement;

/* False if the harness itself could not go on. A kernel's failure is a result, not an error. */
bool bench_measure(measurement *made, const device_kernel *subject, const contract *claim,
                   bench_shape shape, size_t samples, reason *why);
