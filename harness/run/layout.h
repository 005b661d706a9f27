/* Where a batch's tensors lie in device buffers, and the image of those buffers on the host. */
#ifndef HARNESS_RUN_LAYOUT_H
#define HARNESS_RUN_LAYOUT_H

#include "harness/judge/judge.h"
#include "harness/run/step.h"

/* Poison lies this far before and after each tensor, and in the gaps between its rows. */
enum { GUARD_BYTES = 1024 };

typedef struct {
    place at;        /* of the first element; in place, an output has its input's buffer */
    unsigned bytes;  /* of an element */
    size_t width;    /* values a row */
    size_t copies;   /* of each value: more than 1 for a repeated state */
    size_t writable; /* elements a row that an output may write, padding included */
    size_t pitch;    /* elements from one row to the next */
    bool in_strips;  /* the NZ layout */
} tensor_layout;

typedef struct {
    size_t rows;
    size_t guard;
    rowcert_call call; /* sizes and strides */
    tensor_layout tensors[SLOT_COUNT];
    place scratch;
    size_t scratch_bytes;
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
step layout_launch(const layout *plan, size_t kernel);

/* Fills an image with `poison`, and the inputs of `data`. */
void layout_pack(unsigned char *image, const layout *plan, const batch *data, int poison);

/* Reads the outputs of `data`, which may have fewer rows than `plan`, from the image `after`. Fills
 * `wrong` and returns false if anything else differs from `before`. Spoils `after`. */
bool layout_unpack(batch *data, failure *wrong, const layout *plan, unsigned char *after,
                   const unsigned char *before);

#endif
