/* The formats of tensors. */
#ifndef REFERENCE_FORMAT_H
#define REFERENCE_FORMAT_H

typedef enum {
    FORMAT_BF16,
    FORMAT_F16,
    FORMAT_F32,
    FORMAT_COUNT, /* of the floating-point formats. The reference takes no other. */
    FORMAT_BOOL = FORMAT_COUNT,
    FORMAT_I32,
    FORMAT_I64,
    FORMAT_END
} format_id;

#endif
