/* The formats of tensors. */
#pragma once

typedef enum {
    FORMAT_BF16,
    FORMAT_F16,
    FORMAT_F32,
    FORMAT_F64,
    DTYPE_COUNT, /* of the formats that a kernel's inputs can have */
    FORMAT_E4M3 = DTYPE_COUNT,
    FORMAT_E5M2,
    FORMAT_E4M3FNUZ,
    FORMAT_E5M2FNUZ,
    FORMAT_COUNT, /* of the floating-point formats. The reference takes no other. */
    FORMAT_BOOL = FORMAT_COUNT,
    FORMAT_I32,
    FORMAT_I64,
    FORMAT_END
} format_id;
