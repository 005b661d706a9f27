/* The conventions of merge_attention. */
#pragma once

enum { ATTENTION_MOST_PARTS = 65535 };

/* A part whose log-sum-exp is -inf is empty under every marker. */
typedef enum { MARKER_MINUS_INFINITY, MARKER_PLUS_INFINITY, MARKER_EITHER } empty_marker;
