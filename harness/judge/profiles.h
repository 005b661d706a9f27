/* Named sets of conventions, as the survey found them in real libraries. */
#pragma once

typedef struct {
    const char *name;
    const char *declarations; /* for contract_parse() */
    const char *help;
} named_profile;

extern const named_profile named_profiles[]; /* ends with a NULL name */
