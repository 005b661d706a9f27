/* Runs a kernel on a batch, and checks that it touched nothing but its outputs. */
#pragma once

#include "harness/run/layout.h"
#include "harness/run/remote.h"

/* A kernel on its device. */
typedef struct {
    remote device;
    size_t kernel; /* in the target's description */
    bool no_guards;
    const selection *chosen; /* the kernels that may be launched beside it; NULL for all */
} device_kernel;

/* Bytes that make a NaN, a large finite number, its negative and a small one, in every format. */
enum { POISON_NAN = 0xff, POISON_LARGE = 0x7b, POISON_LOW = 0xfb, POISON_SMALL = 0x3f };

static inline uint64_t poison_bits(format_id format, int poison) {
    return UINT64_C(0x0101010101010101) * (uint64_t)poison >> (64 - 8 * dtypes[format].bytes);
}

/* What may vary between launches without changing the right answer. */
typedef struct {
    unsigned placement; /* that of a case_spec */
    int poison;         /* fills outputs, scratch, guards, gaps and padding */
    uint32_t order;     /* of waves */
    unsigned swapped;   /* bit b: buffer b, an output or scratch, gets POISON_LOW instead */
} launch_style;

typedef enum {
    LAUNCH_DONE,
    LAUNCH_STRAYED, /* it gave outputs, and wrote elsewhere too; see the failure */
    LAUNCH_FAILED,  /* it gave none; see the failure */
    LAUNCH_SKIPPED, /* the device is too small, or the user stopped the run; see the reason */
    LAUNCH_ERROR    /* the harness could not go on; see the reason */
} launch_status;

typedef struct {
    batch data; /* with its outputs allocated, and as many rows as the kernel takes */
    launch_style style;
    launch_status status;
    failure wrong;
} attempt;

enum { MOST_ATTEMPTS = 2 };

/* Launches attempts that have the same inputs and placement, and fills their outputs. Those after
 * the first that does not end as LAUNCH_DONE say nothing. If a later one breaks down and takes the
 * outputs of the first with it, the first gets its status, failure and style. */
void launch_attempts(attempt *attempts, size_t count, const device_kernel *subject,
                     const contract *claim, reason *why);

/* The parts of a launch, for those who compose their own. */

/* Runs steps on a device that is held or shared, and says what their end means for a case. */
launch_status launch_steps(steps_reply *reply, failure *wrong, const device_kernel *subject,
                           const step *steps, size_t count, reason *why);

/* Adds the scratch that the kernel asks for at `rows` rows. The device is held or shared. */
launch_status launch_plan_scratch(layout *plan, uint64_t rows, failure *wrong,
                                  const device_kernel *subject, reason *why);
