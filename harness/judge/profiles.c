#include "harness/judge/profiles.h"

#include <stddef.h>

const named_profile named_profiles[] = {
    {"pytorch", "masked-row=nan ties=first nan=wins", "PyTorch"},
    {NULL, NULL, NULL},
};
