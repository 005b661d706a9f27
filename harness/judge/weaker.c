#include "harness/judge/weaker.h"

#include <string.h>

/* If a width is lost, so is the first of an old range, or the first past a new one. */
static bool loses_widths(widths is, widths was) {
    is.multiple = was.multiple = 1;
    bool loses = false;
    for (size_t i = 0; i < was.range_count + is.range_count; i++) {
        const size_t width =
            i < was.range_count ? was.ranges[i].first : is.ranges[i - was.range_count].last + 1;
        loses = loses || (widths_contain(&was, width) && !widths_contain(&is, width));
    }
    return loses;
}

static bool loses_sizes(const size_list *is, const size_list *was) {
    widths lists[2] = {{.range_count = is->count}, {.range_count = was->count}};
    memcpy(lists[0].ranges, is->ranges, sizeof is->ranges);
    memcpy(lists[1].ranges, was->ranges, sizeof was->ranges);
    return loses_widths(lists[0], lists[1]);
}

static bool loses_edges(const widths *is, const widths *was) {
    size_t kept = 0;
    for (size_t i = 0; i < was->edge_count; i++) {
        size_t same = 0;
        for (size_t j = 0; j < is->edge_count; j++) {
            same += is->edges[j] == was->edges[i];
        }
        kept += same > 0;
    }
    return kept < was->edge_count;
}

static bool is_narrower(size_range is, size_range was) {
    return is.first > was.first || is.last < was.last;
}

bool contract_is_weaker(const contract *is, const contract *was, const char *option) {
    const bool loses_output =
        (was->kind.declared & ~is->kind.declared) >> is->kind.op->first_output != 0;
    const struct {
        const char *option;
        bool is_weaker;
    } tests[] = {
        {"accuracy", is->accuracy > was->accuracy},
        {"lanes", is->lanes < was->lanes},
        {"prescaled", is->prescaled > was->prescaled},
        {"two-pass", is->two_pass < was->two_pass},
        {"exp", is->metal_exp > was->metal_exp},
        {"epsilon", is->epsilon > was->epsilon},
        {"columns", loses_widths(is->columns, was->columns)},
        {"column-multiple", was->columns.multiple % is->columns.multiple != 0},
        {"edges", loses_edges(&is->columns, &was->columns)},
        {"rows", is_narrower(is->rows, was->rows)},
        {"parts", is_narrower(is->parts, was->parts)},
        {"dims", loses_sizes(&is->columns.dims, &was->columns.dims)},
        {"groups", loses_sizes(&is->columns.groups, &was->columns.groups)},
        {"queries", loses_sizes(&is->columns.queries, &was->columns.queries)},
        {"k", loses_sizes(&is->columns.ks, &was->columns.ks)},
        {"order", is->is_unordered > was->is_unordered},
        {"selects", is->selects_probabilities > was->selects_probabilities},
        {"ignore-index", is->kind.ignored.is_declared < was->kind.ignored.is_declared},
        {"gradient", loses_output},
        {"lse", loses_output},
        {"alignment", is->alignment > was->alignment},
        {"strided", is->strided < was->strided},
        {"in-place", is->in_place < was->in_place},
        {"nondeterministic", is->nondeterministic > was->nondeterministic},
        {"padded", is->padded < was->padded},
        {"tile-max", loses_output},
        {"takes", (signature_terms(&was->kind) & ~signature_terms(&is->kind)) != 0},
        {"scales", is->kind.stage.takes_any_scale < was->kind.stage.takes_any_scale},
        {"hidden", is->kind.hides_garbage < was->kind.hides_garbage},
        {"tanh", is->kind.stage.tanh != was->kind.stage.tanh && is->kind.stage.tanh != TANH_FULL},
        {"bias-rows", is->kind.stage.shares_bias > was->kind.stage.shares_bias},
        {"max-slack", is->max_slack > was->max_slack},
        {"magnitude", is->kind.magnitude > 0 &&
                          (was->kind.magnitude == 0 || is->kind.magnitude < was->kind.magnitude)},
        {"reference", is->by_reference < was->by_reference}};
    bool is_weaker = false;
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        is_weaker = is_weaker || (tests[i].is_weaker && strcmp(option, tests[i].option) == 0);
    }
    for (convention_id rule = 0; rule < CONVENTION_COUNT; rule++) {
        is_weaker = is_weaker || (strcmp(option, conventions[rule].name) == 0 &&
                                  convention_is_open(rule, is->kind.convention[rule]) &&
                                  !convention_is_open(rule, was->kind.convention[rule]));
    }
    return is_weaker;
}
