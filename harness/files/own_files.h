/* The files that a user names for `rowcert check`: opens them, and poses the problem they hold. */
#pragma once

#include "harness/files/source.h"
#include "harness/files/stored_problem.h"

typedef struct {
    const operation *op;
    const char *declares;
    const char *name;                       /* of the kernel in the report; may be NULL */
    const char *input, *output;             /* for the tensors that have no file of their own */
    const char *paths[MOST_TENSORS];        /* NULL: none of its own */
    const char *tensor_names[MOST_TENSORS]; /* in a safetensors file; NULL: the tensor's name */
    bool has_format, has_shape;
    format_id format;
    shape form; /* of the leading input */
    int axis;
    text_options text;
    bool omits_plot; /* no report files are to be written */
} own_request;

typedef struct {
    const own_request *request;
    source sources[MOST_TENSORS];
    const char *paths[MOST_TENSORS]; /* of the sources, as they were given */
    size_t source_count;
    const source *source_of[MOST_TENSORS]; /* NULL: the tensor is not there */
    stored_tensor tensors[MOST_TENSORS];
    unsigned at_hand; /* bit t: tensor t is there */
} own_files;

/* own_files_close() them in either case. */
bool own_files_open(own_files *files, const own_request *request, reason *why);
void own_files_close(own_files *files);

/* The kernel's format, as the request or the files give it. Plain text gives none, and then f32 is
 * `assumed`. An f64 file is assumed to be of an f64 kernel, though many programs widen what they
 * save. */
bool own_files_format(format_id *format, bool *assumed, const own_files *files, reason *why);

bool own_files_pose(stored_problem *built, const own_files *files, format_id format, reason *why);

/* NULL unless the tensor is there, and is text. */
const text_tensor *own_files_text(const own_files *files, tensor_id tensor);
