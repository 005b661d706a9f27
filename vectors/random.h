/* Seeded random numbers that are the same on every machine (SplitMix64). */
#pragma once

#include <stdint.h>

/* 2^64 divided by the golden ratio. Its multiples spread evenly, however many are taken. */
#define RANDOM_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
    uint64_t state;
} random_stream;

static inline uint64_t random_next(random_stream *stream) {
    uint64_t bits = stream->state += RANDOM_GOLDEN;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* From 0 to limit - 1. */
static inline uint64_t random_below(random_stream *stream, uint64_t limit) {
    return (uint64_t)(((unsigned __int128)random_next(stream) * limit) >> 64);
}

/* A stream of its own for each `label`. */
static inline random_stream random_branch(random_stream parent, uint64_t label) {
    random_stream branch = {random_next(&parent) ^ label};
    return (random_stream){random_next(&branch)};
}

static inline random_stream random_branch_text(random_stream parent, const char *label) {
    for (; *label != '\0'; label++) {
        parent = random_branch(parent, (unsigned char)*label);
    }
    return parent;
}
