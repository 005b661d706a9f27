/* What rowcert asks of a plugin, as plain data that can cross to another process. */
#pragma once

#include "harness/run/call.h"

typedef enum {
    STEP_RESERVE,         /* to.buffer gets at least `bytes`, and may lose its contents */
    STEP_RESERVE_EXACTLY, /* for memory checkers; 0 bytes frees it */
    STEP_UPLOAD,          /* `bytes` from the window at `window_offset`, to `to` */
    STEP_DOWNLOAD,        /* from `from` */
    STEP_ASK_SCRATCH,     /* replies with the scratch bytes of `kernel` for `call` */
    STEP_SCHEDULE,        /* sets the `order` of waves, if the device has a choice */
    STEP_LAUNCH,          /* `kernel` on `call` */
    STEP_WAIT,
    STEP_MARK,   /* sets the window's byte at `window_offset` to 1, which outlasts a crash */
    STEP_STREAM, /* the device's plain copy of `bytes`, or its plain read if `to` is absent */
    STEP_TIMER_START,
    STEP_TIMER_STOP /* waits, and replies with seconds: the device's if it can, else the host's */
} step_kind;

typedef struct {
    step_kind kind;
    uint32_t kernel;
    uint32_t order;
    place to, from;
    uint64_t window_offset, bytes;
    call_layout call;
} step;

typedef enum {
    STEPS_DONE,
    STEPS_REFUSED,      /* a launch returned an error */
    STEPS_DEVICE_ERROR, /* a wait or a copy did */
    STEPS_CRASHED,
    STEPS_TIMED_OUT,
    STEPS_NO_MEMORY,  /* the device has too little */
    STEPS_STOPPED,    /* by the user */
    STEPS_IMPOSSIBLE, /* the harness's own trouble, not the kernel's */
} steps_status;

typedef struct {
    steps_status status;
    uint64_t bytes;
    double seconds;
    char text[256]; /* the cause, unless STEPS_DONE */
} steps_reply;
