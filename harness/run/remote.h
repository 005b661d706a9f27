/* One thread's way to a target's device, wherever the plugin runs. */
#pragma once

#include "harness/run/step.h"
#include "harness/run/target.h"

#include <stdatomic.h>

typedef struct {
    target *owner;
    size_t channel;          /* below target_channels(); one thread at a time uses a channel */
    const atomic_bool *stop; /* optional; once set, a wait for the device ends early */
    bool is_held;            /* by the caller, so that sharing and releasing it do nothing */
} remote;

/* How many threads may use the target at once. */
size_t target_channels(const target *subject);

/* The channel's host memory that steps upload from and download to, at least `bytes` long. What it
 * held is kept, but it may move. NULL if memory is short. */
unsigned char *remote_window(const remote *device, size_t bytes);

/* Channels may have one device between them. Its buffers keep their contents from one remote_run()
 * to the next only while it is held. Steps that need nothing kept only share it. */
void remote_hold(const remote *device);
void remote_share(const remote *device);
void remote_release(const remote *device);

/* The device must be held or shared. A worker that was lost is replaced, with no buffers. */
steps_reply remote_run(const remote *device, const step *steps, size_t count);

/* For a kernel that may have damaged its process: the next steps get a new one. False if they do
 * not. */
bool remote_distrust(const remote *device);
