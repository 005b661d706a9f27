/* The base of an exponential or a logarithm. */
#pragma once

typedef enum { BASE_E, BASE_2 } log_base;
