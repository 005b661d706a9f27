/* Times a kernel, and in turn with it the device's plain copy or read of the kernel's input.
 *
 * The device holds several sets of tensors, together four times as large as its cache, and each
 * launch takes the next. A sample is the mean of up to 64 launches in a row, so that the timer's
 * own cost and resolution do not count.
 */
#pragma once

#include "harness/run/trial.h"

enum { TIMING_MOST_SAMPLES = 1000 };

/* Of one launch. */
typedef struct {
    uint64_t bytes;             /* read and written, each tensor once */
    double median, least, most; /* seconds */
} timed;

typedef enum { YARDSTICK_NONE, YARDSTICK_COPY, YARDSTICK_READ } yardstick_id;

typedef struct {
    timed kernel;
    yardstick_id yardstick; /* a read where the result is small; none if the device has neither */
    timed plain;
    bool cached; /* the sets together fit in the cache, as with tiny shapes */
} timing;

/* The inputs are repeated to `launch_rows`. `samples` is from 1 to TIMING_MOST_SAMPLES. */
launch_status timing_take(timing *taken, failure *wrong, const device_kernel *subject,
                          const problem *posed, size_t samples, reason *why);
