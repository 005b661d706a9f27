#include "harness/diagnose/specimen.h"

#include "harness/base/text.h"
#include "harness/diagnose/investigate.h"

#include <inttypes.h>
#include <math.h>

const char *const placement_names[] = {"strided", "unaligned", "in-place", "padded", NULL};

static case_spec full_spec(const specimen *input) {
    case_spec spec = input->spec;
    spec.rows = input->inputs.rows;
    spec.columns = input->inputs.columns;
    spec.parts = input->inputs.parts;
    spec.first_tile = input->inputs.first_tile;
    return spec;
}

const char *specimen_excluded(const specimen *input, const contract *claim) {
    const case_spec spec = full_spec(input);
    return contract_excludes(claim, &spec);
}

trial_status specimen_try(trial_result *tried, diagnosis *found, const specimen *input,
                          const device_kernel *subject, reason *why) {
    const case_spec spec = full_spec(input);
    const trial asked = {&spec, &input->inputs, input->seed, NULL};
    const trial_status status = trial_run(tried, subject, &asked, why);
    *found = (diagnosis){.failure = tried->found.first_failure};
    const bool fails = status == TRIAL_JUDGED && tried->found.failed_rows > 0;
    return !fails || investigate(found, subject, &asked, tried, why) ? status : TRIAL_ERROR;
}

size_t run_length(const uint32_t *bits, size_t first, size_t count) {
    size_t end = first;
    while (end < count && bits[end] == bits[first]) {
        end++;
    }
    return end - first;
}

void values_describe(char *text, size_t size, format_id format, const uint32_t *bits, size_t count,
                     size_t most) {
    text_append(text, size, "[");
    for (size_t i = 0, runs = 0; i < count; runs++) {
        const double value = dtype_decode(format, bits[i]);
        const size_t length = run_length(bits, i, count);
        text_append(text, size, "%s", i > 0 ? ", " : "");
        if (runs == most) {
            text_append(text, size, "...");
            break;
        }
        if (isnan(value)) {
            text_append(text, size, "%snan", bits[i] & dtypes[format].sign ? "-" : "");
        } else {
            text_append(text, size, "%.9g", value);
        }
        if (length > 2) {
            text_append(text, size, " x %zu", length);
        }
        i += length > 2 ? length : 1;
    }
    text_append(text, size, "]");
}

void specimen_describe(char *text, size_t size, const specimen *input) {
    enum { MOST_ROWS = 2, MOST_RUNS = 6 };
    const batch *data = &input->inputs;
    text[0] = '\0';
    for (slot_id slot = 0; slot < SLOT_FIRST_OUTPUT; slot++) {
        const size_t width = batch_width(data, slot);
        if (!batch_has(data, slot)) {
            continue;
        }
        text_append(text, size, "%s%s =%s", text[0] != '\0' ? "; " : "", slot_names[slot],
                    data->rows == 0 ? " []" : "");
        for (size_t row = 0; row < data->rows && row < MOST_ROWS; row++) {
            text_append(text, size, " ");
            values_describe(text, size, signature_format(&data->kind, slot),
                            data->bits[slot] + row * width, width, MOST_RUNS);
        }
        text_append(text, size, "%s", data->rows > MOST_ROWS ? " ..." : "");
    }
    specimen_describe_launch(text, size, input);
}

void specimen_describe_launch(char *text, size_t size, const specimen *input) {
    for (size_t i = 0; placement_names[i] != NULL; i++) {
        if (input->spec.placement >> i & 1U) {
            text_append(text, size, "; %s", placement_names[i]);
        }
    }
    if (input->spec.launch_rows > 0) {
        text_append(text, size, "; repeated to %" PRIu64 " rows", input->spec.launch_rows);
    }
    if (input->spec.chain_steps > 0) {
        text_append(text, size, "; in a chain of %zu calls", input->spec.chain_steps);
    }
}
