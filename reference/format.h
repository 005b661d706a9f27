/* The storage formats. */
#ifndef REFERENCE_FORMAT_H
#define REFERENCE_FORMAT_H

typedef enum { FORMAT_BF16, FORMAT_F16, FORMAT_F32, FORMAT_COUNT } format_id;

#endif
