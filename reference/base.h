/* The base of an exponential or a logarithm. */
#ifndef REFERENCE_BASE_H
#define REFERENCE_BASE_H

typedef enum { BASE_E, BASE_2 } log_base;

#endif
