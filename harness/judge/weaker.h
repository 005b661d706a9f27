/* Whether one claim promises less than another, or is checked less. */
#pragma once

#include "harness/judge/contract.h"

/* In the option of this name. */
bool contract_is_weaker(const contract *is, const contract *was, const char *option);
