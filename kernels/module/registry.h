/* How a source file adds kernels to its module:
 *
 *     static const registration mine([] { registry_add({"name", "softmax", "f32", ...}); });
 *
 * The module lists them in order of their names.
 */
#pragma once

#include <rowcert/plugin.h>

/* Copies the name and the declarations. The rest must stay valid. */
void registry_add(const rowcert_kernel &kernel);

struct registration {
    explicit registration(void (*add_kernels)()) {
        add_kernels();
    }
};
