/* A run's verdicts by operation and format. */
#include "harness/report/document.h"
#include "harness/report/grid.h"
#include "harness/report/reach.h"
#include "harness/report/wording.h"

typedef struct {
    size_t all, failed, waived, open, limited;
    const json_t *last;
} cell_count;

static cell_count count_cell(const json_t *report, const json_t *like) {
    cell_count count = {0};
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        if (field_is(kernel, "op", field_text(like, "op")) &&
            field_is(kernel, "dtype", field_text(like, "dtype"))) {
            const reach limits = reach_of_kernel(kernel);
            count.all++;
            count.failed += field_is(kernel, "verdict", "fail");
            count.waived += field_flag(kernel, "waived");
            count.open += strcmp(wording_tone(kernel), "open") == 0;
            count.limited += reach_is_limited(&limits);
            count.last = kernel;
        }
    }
    return count;
}

static phrase cell_text(const cell_count *count) {
    if (count->all == 1) {
        phrase cells[CELL_COUNT];
        wording_cells(cells, count->last);
        return cells[CELL_VERDICT];
    }
    if (count->failed > 0) {
        return phrase_format("%zu of %zu FAIL", count->failed, count->all);
    }
    if (count->open > 0) {
        return phrase_format("%zu of %zu unjudged", count->open, count->all);
    }
    return phrase_format(count->limited > 0 ? "%zu pass (%zu limited)" : "%zu pass", count->all,
                         count->limited);
}

json_t *overview_of(const json_t *report) {
    json_t *grid = grid_create("operation"), *kernel;
    bool made = grid != NULL;
    FOR_EACH(kernel, report, "kernels") {
        const char *op = field_text(kernel, "op"), *format = field_text(kernel, "dtype");
        if (made && !json_object_get(json_object_get(json_object_get(grid, "rows"), op), format)) {
            const cell_count count = count_cell(report, kernel);
            const char *tone = count.failed > count.waived ? "fail"
                               : count.failed > 0          ? "waived"
                               : count.open > 0            ? "open"
                                                           : "pass";
            made = grid_put(grid, op, format, cell_text(&count).text, tone);
        }
    }
    return kept_if(made, grid);
}
