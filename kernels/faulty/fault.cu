#include "kernels/faulty/fault.h"

#include <deque>
#include <string>
#include <vector>

namespace {

struct switched_kernel {
    faulty_launch launch;
    int fault;
};

const char *launch_switched(const rowcert_call *call) {
    const auto *kernel = static_cast<const switched_kernel *>(call->context);
    return call->rows == 0 ? nullptr : kernel->launch(*call, kernel->fault);
}

void add_formats(const skeleton &base, const fault_entry &entry) {
    static std::deque<switched_kernel> contexts; /* a deque's elements stay where they are */
    const char *const dtypes[] = {"bf16", "f16", "f32", "f64"};
    for (unsigned format = 0; format < 4; format++) {
        if ((entry.formats >> format & 1U) != 0 && base.launches[format] != nullptr) {
            const std::string name = std::string(base.op) + "." + entry.name + "." + dtypes[format];
            contexts.push_back({base.launches[format], entry.fault});
            registry_add({name.c_str(), base.op, dtypes[format], base.declares, launch_switched,
                          base.scratch_bytes, &contexts.back()});
        }
    }
}

struct catalogue {
    std::vector<skeleton> skeletons;
    bool with_controls = false;
};

/* Files register in no fixed order, so the controls may be asked for before or after. */
catalogue &known() {
    static catalogue all;
    return all;
}

void add_control(const skeleton &base) {
    add_formats(base, {0, (std::string("00-") + base.name).c_str(), IN_ALL | IN_F64});
}

} // namespace

void faulty_add(const skeleton &base, std::initializer_list<fault_entry> entries) {
    for (const fault_entry &entry : entries) {
        add_formats(base, entry);
    }
    known().skeletons.push_back(base);
    if (known().with_controls) {
        add_control(base);
    }
}

void faulty_add_controls() {
    known().with_controls = true;
    for (const skeleton &base : known().skeletons) {
        add_control(base);
    }
}
