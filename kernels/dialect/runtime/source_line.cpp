/* From an address of code to its line, through the addr2line that comes with the compiler. */
#include "kernels/dialect/runtime/checks.h"

#include <dlfcn.h>
#include <map>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <string>

namespace {

/* Of the calls that were inlined at the address, the innermost that is in no header of the dialect
 * or of the system. Empty if there is none. */
std::string look_up(const char *file, size_t offset) {
    char line[4096];
    snprintf(line, sizeof line, "addr2line -i -e \"$ROWCERT_PLUGIN\" %#zx 2>/dev/null", offset);
    FILE *answer = setenv("ROWCERT_PLUGIN", file, 1) == 0 ? popen(line, "r") : nullptr;
    std::string found;
    while (answer != nullptr && fgets(line, sizeof line, answer) != nullptr) {
        const char *slash = strrchr(line, '/'), *colon = strrchr(line, ':');
        if (found.empty() && slash != nullptr && colon > slash &&
            strstr(line, "/kernels/dialect/") == nullptr && strstr(line, "/c++/") == nullptr) {
            found.assign(slash + 1, colon + strcspn(colon, " \n"));
        }
    }
    return answer != nullptr && pclose(answer) == 0 ? found : "";
}

} // namespace

const char *source_line(const void *code) {
    static std::map<const void *, std::string> known;
    std::string &line = known[code];
    Dl_info plugin;
    if (line.empty() && dladdr(code, &plugin) != 0) {
        /* A return address is that of the instruction after the call. */
        const char *call = static_cast<const char *>(code) - 1;
        line = look_up(plugin.dli_fname, call - static_cast<const char *>(plugin.dli_fbase));
    }
    if (line.empty()) {
        line = "an unknown line";
    }
    return line.c_str();
}
