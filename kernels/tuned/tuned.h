/* Fast paths for NVIDIA GPUs of compute capability 9.0, which the `auto` kernels try first.
 *
 * They meet the `precise` class with subnormals=either, work in place, and need no scratch memory.
 * They launch on the default stream. Any stride and alignment will do, as long as x and y are out
 * of line by the same amount; merge_attention needs whole, aligned vectors of 16 bytes.
 *
 * Each function returns false, having done nothing, if it does not serve the device or the call.
 * Otherwise it returns true, and sets *error to NULL or to why the launch failed.
 */
#pragma once

#include <rowcert/plugin.h>

enum tuned_format { TUNED_BF16, TUNED_F16, TUNED_F32 };

/* All false gives the default conventions. */
struct tuned_rules {
    bool masked_row_zero;
    bool ties_last;
    bool nan_skipped;
    bool lse_base_2;
    bool empty_lse_plus;   /* +inf marks an empty part, and is the result where all are empty */
    bool empty_lse_either; /* both infinities mark an empty part; the result is -inf */
};

bool tuned_softmax(const char **error, const rowcert_call *call, tuned_format format,
                   tuned_rules rules);
bool tuned_log_softmax(const char **error, const rowcert_call *call, tuned_format format,
                       tuned_rules rules);
bool tuned_argmax(const char **error, const rowcert_call *call, tuned_format format,
                  tuned_rules rules);
/* Row-major tiles, the maximum in the storage format and the sum in f32. No tile_max. */
bool tuned_flash_update(const char **error, const rowcert_call *call, tuned_format format,
                        tuned_rules rules);
bool tuned_merge_attention(const char **error, const rowcert_call *call, tuned_format format,
                           tuned_rules rules);

/* What a kernel that tries these paths declares: the widths after which they change their method,
 * separated by commas, and a number of lanes that covers the depth of their sums. */
#define TUNED_ROW_EDGES                                                                            \
    "8,16,32,64,128,256,512,640,1024,1280,4096,8192,16384,32768,65536,524288,1048576"
#define TUNED_ARGMAX_EDGES "16,32,1024,2048,4096,8192,16384,65536,131072,1048576"
#define TUNED_MERGE_ATTENTION_EDGES "128,256"
#define TUNED_LANES 256
