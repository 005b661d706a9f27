#include "kernels/module/registry.h"
#include "kernels/module/backend.h"

#include <algorithm>
#include <forward_list>
#include <string.h>
#include <string>
#include <vector>

namespace {

/* These are made on first use, since other files register while the module is being loaded. */
std::vector<rowcert_kernel> &kernels() {
    static std::vector<rowcert_kernel> list;
    return list;
}

const char *keep(const char *text) {
    static std::forward_list<std::string> texts;
    return text == nullptr ? nullptr : texts.emplace_front(text).c_str();
}

} // namespace

void registry_add(const rowcert_kernel &kernel) {
    rowcert_kernel copy = kernel;
    copy.name = keep(kernel.name);
    copy.declares = keep(kernel.declares);
    const auto later = std::find_if(kernels().begin(), kernels().end(), [&](const auto &other) {
        return strcmp(other.name, copy.name) > 0;
    });
    kernels().insert(later, copy);
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    static rowcert_plugin plugin;
    plugin = backend_describe();
    plugin.kernels = kernels().data();
    plugin.kernel_count = kernels().size();
    return &plugin;
}
