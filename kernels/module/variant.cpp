#include "kernels/module/variant.h"

#include <forward_list>
#include <set>
#include <stdlib.h>
#include <string>

namespace {

std::string range(int64_t first, int64_t last) {
    return std::to_string(first) + "-" + (last == INT64_MAX ? "" : std::to_string(last));
}

/* Those within the served widths, once each and in order. */
std::string edges_of(const variant &self) {
    std::set<int64_t> edges;
    for (const char *at = self.edges; *at != '\0';) {
        char *end;
        edges.insert(strtoll(at, &end, 10));
        at = *end == '\0' ? end : end + 1;
    }
    std::string text;
    for (const int64_t edge : edges) {
        if (edge > 0 && edge < self.max_columns) {
            text.append(text.empty() ? " edges=" : ",").append(std::to_string(edge));
        }
    }
    return text;
}

const char *refuse(const char *what, int64_t given, int64_t first, int64_t last) {
    static std::string message;
    message = "this kernel serves " + std::string(what) + "=" + range(first, last) + ", not " +
              std::to_string(given);
    return message.c_str();
}

const char *launch_checked(const rowcert_call *call) {
    const variant &self = *static_cast<const variant *>(call->context);
    if (call->rows == 0) {
        return nullptr;
    }
    if (call->rows < 0) {
        return refuse("rows", call->rows, 0, INT64_MAX);
    }
    if (call->columns < self.min_columns || call->columns > self.max_columns) {
        return refuse("columns", call->columns, self.min_columns, self.max_columns);
    }
    if (self.max_parts > 0 && (call->parts < 1 || call->parts > self.max_parts)) {
        return refuse("parts", call->parts, 1, self.max_parts);
    }
    return self.launch(*call, self.chosen);
}

} // namespace

void variant_add(const variant &description) {
    static std::forward_list<variant> variants;
    const variant &self = variants.emplace_front(description);
    std::string name = std::string(self.op) + "." + self.design + "." + self.dtype;
    std::string declares = "columns=" + range(self.min_columns, self.max_columns) + edges_of(self);
    if (self.keeps_subnormals) {
        declares += " subnormals=keep";
    }
    if (self.accuracy != nullptr) {
        name += std::string(".") + self.accuracy;
        declares += std::string(" accuracy=") + self.accuracy;
    }
    if (self.max_parts > 0) {
        declares += " parts=" + range(1, self.max_parts);
    }
    if (self.suffix != nullptr) {
        name += std::string(".") + self.suffix;
    }
    const choices &chosen = self.chosen;
    if (chosen.out_scale > 0) {
        declares += " out-scale=" + std::to_string(chosen.out_scale);
    }
    if (chosen.lag > 0) {
        declares += " max-slack=" + std::to_string(chosen.lag);
    }
    if (chosen.window > 0) {
        name += ".window";
        declares += " window=" + std::to_string(chosen.window);
    }
    const struct {
        bool holds;
        const char *suffix, *declaration;
    } options[] = {
        {chosen.zero_masked, "zero", "masked-row=zero"},
        {chosen.causal == causality::top_left, "top_left", "causal=top-left"},
        {chosen.causal == causality::bottom_right, "bottom_right", "causal=bottom-right"},
        {chosen.last_tie, "last", "ties=last"},
        {chosen.skip_nan, "skipped", "nan=skipped"},
        {chosen.base_2, "base2", "lse-base=2"},
        {chosen.empty == empty_marker::plus_infinity, "plus_inf", "empty-lse=+inf"},
        {chosen.empty == empty_marker::either, "either", "empty-lse=either"},
        {chosen.state == state_format::f32, "f32_state", "state=f32"},
        {chosen.state == state_format::storage, "storage_state", "state=storage"},
        {chosen.nz_layout, "nz", "layout=nz"},
        {chosen.repeated_state, "repeated", "repeated-state"},
        {chosen.tile_max, "tile_max", "tile-max"},
        {chosen.normalized_parts, "normalized", "partials=normalized"},
        {chosen.weights == weighting::renormalized, "renormalized", "weights=renormalized"},
        {chosen.weights == weighting::logits, "logits", "weights=logits"},
        {chosen.saturates, "saturating", "saturates"},
    };
    for (const auto &option : options) {
        if (option.holds) {
            name.append(".").append(option.suffix);
            declares.append(" ").append(option.declaration);
        }
    }
    declares.append(" ").append(self.declares);
    registry_add({name.c_str(), self.op, self.dtype, declares.c_str(), launch_checked,
                  self.scratch_bytes, &self});
}
