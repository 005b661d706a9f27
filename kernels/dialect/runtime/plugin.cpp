/* Presents the user's plugin as one for the CPU executor, whichever back end it names. */
#include "kernels/dialect/runtime/checks.h"
#include "kernels/module/backend.h"

#include <vector>

/* `rowcert compile` gives the user's rowcert_plugin_entry this name, and writes the text. */
extern "C" const rowcert_plugin *rowcert_plugin_entry_in_source();
extern "C" const char rowcert_compiled_with[];

uint32_t asked_checks;

namespace {

const rowcert_device *executor;

/* The context of a kernel here is the user's kernel. */
rowcert_call own_call(const rowcert_call *call, const rowcert_kernel *&kernel) {
    kernel = static_cast<const rowcert_kernel *>(call->context);
    rowcert_call own = *call;
    own.context = kernel->context;
    return own;
}

size_t scratch_bytes(const rowcert_call *call) {
    const rowcert_kernel *kernel;
    const rowcert_call own = own_call(call, kernel);
    return kernel->scratch_bytes != nullptr ? kernel->scratch_bytes(&own) : 0;
}

const char *message_of(int error) {
    sim_last_error(true);
    return error != 0 ? sim_error_text(error) : nullptr;
}

const char *launch(const rowcert_call *call) {
    const rowcert_kernel *kernel;
    const rowcert_call own = own_call(call, kernel);
    accesses_belong_to(call, asked_checks != 0 ? scratch_bytes(call) : 0);
    sim_last_error(true);
    cannot_run[0] = '\0';
    const char *said = kernel->launch(&own);
    said = cannot_run[0] != '\0' ? cannot_run : said;
    const bool tells_more = said == nullptr && (asked_checks & ROWCERT_CHECK_LAUNCHES) != 0;
    return tells_more ? message_of(sim_last_error(false)) : said;
}

rowcert_device checking_device() {
    rowcert_device device = *executor;
    device.open = [](int index, rowcert_device_info *info) {
        info->takes_checks = 1;
        return executor->open(index, info);
    };
    device.allocate = [](void **pointer, size_t bytes) {
        return message_of(sim_allocate(pointer, bytes));
    };
    device.release = [](void *pointer) { return message_of(sim_release(pointer)); };
    device.schedule = [](uint32_t order) {
        asked_checks = order & ROWCERT_CHECKS;
        executor->schedule(order & ~ROWCERT_CHECKS);
    };
    return device;
}

} // namespace

/* What is malformed stays so, for rowcert to say what is wrong with it. */
const rowcert_plugin *rowcert_plugin_entry(void) {
    const rowcert_plugin *given = rowcert_plugin_entry_in_source();
    if (given == nullptr || given->version != ROWCERT_PLUGIN_VERSION || given->kernels == nullptr) {
        return given;
    }
    static std::vector<rowcert_kernel> kernels;
    kernels.assign(given->kernels, given->kernels + given->kernel_count);
    for (size_t i = 0; i < kernels.size(); i++) {
        kernels[i].context = &given->kernels[i];
        kernels[i].launch = kernels[i].launch != nullptr ? launch : nullptr;
        kernels[i].scratch_bytes = kernels[i].scratch_bytes != nullptr ? scratch_bytes : nullptr;
    }
    static rowcert_plugin plugin = backend_describe();
    static const rowcert_device device = (executor = plugin.device, checking_device());
    plugin.kernels = kernels.data();
    plugin.kernel_count = kernels.size();
    plugin.device = &device;
    plugin.compiler = rowcert_compiled_with;
    return &plugin;
}
