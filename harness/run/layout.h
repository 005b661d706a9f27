/* Where a batch's tensors lie in device buffers, and the image of those buffers on the host. */
#pragma once

#include "harness/judge/judge.h"
#include "harness/run/step.h"

/* Poison lies this far before and after each tensor, and in the gaps between its rows. */
enum { GUARD_BYTES = 1024 };

typedef struct {
    call_layout call;
    size_t guard;
    struct {
        bool used;
        size_t start; /* in the image */
        size_t bytes;
    } buffers[BUFFER_COUNT];
    size_t image_bytes;
} layout;

/* Lays out `data`, without scratch. `placement` is that of a case_spec. */
layout layout_plan(const batch *data, const contract *claim, unsigned placement, bool guarded);
void layout_add_scratch(layout *plan, size_t bytes);

/* The launch of `kernel` on buffers that are laid out so. */
static inline step layout_launch(const layout *plan, size_t kernel) {
    return (step){.kind = STEP_LAUNCH, .kernel = (uint32_t)kernel, .call = plan->call};
}

/* Fills an image with `poison`, and the inputs of `data`. */
void layout_pack(unsigned char *image, const layout *plan, const batch *data, int poison);

/* Reads the outputs of `data`, which may have fewer rows than `plan`, from the image `after`. Fills
 * `wrong` and returns false if anything else differs from `before`. Spoils `after`. */
bool layout_unpack(batch *data, failure *wrong, const layout *plan, unsigned char *after,
                   const unsigned char *before);
