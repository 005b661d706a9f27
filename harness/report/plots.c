#include "harness/report/plots.h"

#include "harness/report/document.h"
#include "harness/report/sentence.h"

#include <math.h>

/* Coordinates are whole numbers, which are short and read the same in every locale. */
enum { WIDTH = 720, HEIGHT = 420, LEFT = 112, RIGHT = 688, TOP = 20, BOTTOM = 336, MOST_TICKS = 6 };

/* On a logarithmic axis, the ends and the step are exponents of `base`. */
typedef struct {
    const char *label;
    double base; /* 0: linear */
    double low, high, step;
} axis;

typedef struct {
    const char *title;
    axis x, y;
} frame;

static axis linear_axis(const char *label, double most) {
    most = fmax(most, 0.5);
    double decade = pow(10, floor(log10(most / (MOST_TICKS - 1))));
    double ratio = most / (MOST_TICKS - 1) / decade;
    double step = decade * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    return (axis){label, 0, 0, step * ceil(most / step), step};
}

static axis log_axis(const char *label, double base, double least, double most) {
    double low = floor(log2(least) / log2(base));
    double high = fmax(ceil(log2(fmin(fmax(most, least), 1e30)) / log2(base)), low + 1);
    return (axis){label, base, low, high, ceil((high - low) / (MOST_TICKS - 1))};
}

static axis error_axis(double most) {
    return most <= 10 ? linear_axis("error (ULP)", most) : log_axis("error (ULP)", 10, 0.1, most);
}

/* Values beyond an axis stay at its end. */
static int position(const axis *along, double value, int from, int to) {
    double scaled = along->base > 0 ? log2(value) / log2(along->base) : value;
    double share = fmin(fmax((scaled - along->low) / (along->high - along->low), 0), 1);
    return from + (int)lround(share * (to - from));
}

static int x_at(const frame *plot, double value) {
    return position(&plot->x, value, LEFT, RIGHT);
}

static int y_at(const frame *plot, double value) {
    return position(&plot->y, value, BOTTOM, TOP);
}

static double tick_value(const axis *along, int tick) {
    double scaled = along->low + tick * along->step;
    return along->base > 0 ? pow(along->base, scaled) : scaled;
}

static int tick_count(const axis *along) {
    return 1 + (int)((along->high - along->low) / along->step + 1e-6);
}

static phrase tick_label(const axis *along, double value) {
    if (along->base == 2 && (value < 1 || value > 1e5)) {
        return value < 1 ? phrase_format("1/%.0f", 1 / value)
                         : phrase_format("2^%.0f", log2(value));
    }
    return along->base == 10 && value >= 1e4 ? phrase_format("1e%.0f", log10(value))
                                             : phrase_format("%g", value);
}

static void frame_open(page *out, const frame *plot) {
    page_print(out,
               "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" "
               "aria-label=\"%s\">",
               plot->title, WIDTH, HEIGHT, plot->title);
    for (int tick = 0; tick < tick_count(&plot->x); tick++) {
        double value = tick_value(&plot->x, tick);
        page_print(out, "<path d=\"M%d %dV%d\"/><text x=\"%d\" y=\"%d\">%s</text>",
                   x_at(plot, value), TOP, BOTTOM, x_at(plot, value), BOTTOM + 30,
                   tick_label(&plot->x, value).text);
    }
    for (int tick = 0; tick < tick_count(&plot->y); tick++) {
        double value = tick_value(&plot->y, tick);
        page_print(out, "<path d=\"M%d %dH%d\"/><text class=\"y\" x=\"%d\" y=\"%d\">%s</text>",
                   LEFT, y_at(plot, value), RIGHT, LEFT - 12, y_at(plot, value) + 7,
                   tick_label(&plot->y, value).text);
    }
    page_print(out, "<text class=\"label\" x=\"%d\" y=\"%d\">%s</text>", (LEFT + RIGHT) / 2,
               HEIGHT - 16, plot->x.label);
    page_print(out, "<text class=\"label\" transform=\"rotate(-90)\" x=\"%d\" y=\"26\">%s</text>",
               -(TOP + BOTTOM) / 2, plot->y.label);
}

static double entry_at(const json_t *entry, size_t index) {
    return json_number_value(json_array_get(entry, index));
}

/* The last bin has no upper end, and is drawn an octave wide. */
static double bar_end(size_t bin) {
    return fmin(histogram_upper_edge(bin), 2 * histogram_upper_edge(HISTOGRAM_BINS - 2));
}

void plot_histogram(page *out, const json_t *kernel) {
    enum { MOST_BARS = 48 };
    const json_t *measured = json_object_get(kernel, "profile");
    profile seen;
    if (field_size(measured, "histogram") == 0 || !profile_from_json(&seen, measured)) {
        return;
    }
    size_t last = HISTOGRAM_BINS - 1;
    while (last > 0 && seen.histogram[last] == 0) {
        last--;
    }
    size_t span = HISTOGRAM_BINS_AN_OCTAVE / 4;
    while (last > MOST_BARS * span) {
        span *= 2;
    }
    /* Bin 0 has no lower end, and keeps a bar of its own. */
    double bars[MOST_BARS + 1] = {0}, tallest = 1;
    for (size_t bin = 0; bin <= last; bin++) {
        size_t bar = (bin + span - 1) / span;
        bars[bar] += (double)seen.histogram[bin];
        tallest = fmax(tallest, bars[bar]);
    }
    size_t last_bar = (last + span - 1) / span;
    frame plot = {"Histogram of errors",
                  log_axis("error (ULP); the first bar starts at 0", 2, HISTOGRAM_FIRST_EDGE / 2,
                           fmax(bar_end(last_bar * span), 1)),
                  log_axis("results", 10, 1, tallest)};
    frame_open(out, &plot);
    page_print(out, "<path class=\"bars\" d=\"");
    for (size_t bar = 0; bar <= last_bar; bar++) {
        double upper = bar_end(bar * span);
        if (bars[bar] > 0) {
            /* A single result must still show. */
            page_print(out, "M%d %dV%dH%dV%dz",
                       bar > 0 ? x_at(&plot, bar_end((bar - 1) * span)) : LEFT, BOTTOM + 4,
                       y_at(&plot, bars[bar]) - 2, x_at(&plot, upper), BOTTOM + 4);
        }
    }
    page_print(out, "\"/></svg></figure>\n");
}

void plot_distance(page *out, const json_t *kernel) {
    const json_t *measured = json_object_get(kernel, "profile");
    double farthest = 0, most = 0;
    json_t *bin;
    FOR_EACH(bin, measured, "distance") {
        farthest = fmax(farthest, entry_at(bin, 0) + 1);
        most = fmax(most, fmax(entry_at(bin, 1), entry_at(bin, 2)));
    }
    if (farthest == 0) {
        return;
    }
    frame plot = {"Error against distance from the maximum",
                  linear_axis("distance from the row's maximum", fmax(farthest, 5)),
                  error_axis(most)};
    frame_open(out, &plot);
    page_print(out, "<path class=\"dots\" d=\"");
    FOR_EACH(bin, measured, "distance") {
        page_print(out, "M%d %dh0", x_at(&plot, entry_at(bin, 0) + 0.5),
                   y_at(&plot, entry_at(bin, 1)));
    }
    page_print(out, "\"/><path class=\"bound\" d=\"");
    double previous = -2;
    FOR_EACH(bin, measured, "distance") {
        double distance = entry_at(bin, 0);
        page_print(out, "%s%d %dH%d", distance == previous + 1 ? "L" : "M", x_at(&plot, distance),
                   y_at(&plot, entry_at(bin, 2)), x_at(&plot, distance + 1));
        previous = distance;
    }
    page_print(out, "\"/></svg><p class=\"key\"><i class=\"dot\"></i>worst error "
                    "<i class=\"line\"></i>widest bound</p></figure>\n");
}

/* A dot for the worst case of each width; the cases come narrowest first. */
static void print_width_dots(page *out, const frame *plot, const json_t *kernel) {
    double worst = -1;
    json_t *entry;
    FOR_EACH(entry, kernel, "cases") {
        json_int_t columns = field_count(entry, "columns");
        const json_t *next = json_array_get(json_object_get(kernel, "cases"), entry_index + 1);
        worst = field_count(entry, "elements") > 0 ? fmax(worst, field_figure(entry, "max_ulp"))
                                                   : worst;
        if (worst >= 0 && (!next || field_count(next, "columns") != columns)) {
            page_print(out, "M%d %dh0", x_at(plot, (double)columns), y_at(plot, worst));
            worst = -1;
        }
    }
}

/* Many failures have no error in ULP, so verdicts are marked along the foot. */
static void print_width_marks(page *out, const frame *plot, const json_t *kernel,
                              const char *verdict) {
    int previous = -1;
    page_print(out, "<path class=\"mark %s\" d=\"", verdict);
    json_t *entry;
    FOR_EACH(entry, kernel, "cases") {
        int x = x_at(plot, (double)field_count(entry, "columns"));
        if (field_is(entry, "verdict", verdict) && x != previous) {
            page_print(out, "M%d %dv22", x, BOTTOM - 14);
            previous = x;
        }
    }
    page_print(out, "\"/>");
}

static axis width_axis(const json_t *kernel) {
    double widest = 1;
    json_t *entry;
    FOR_EACH(entry, kernel, "cases") {
        if (!field_is(entry, "verdict", "skipped")) {
            widest = fmax(widest, (double)field_count(entry, "columns"));
        }
    }
    return log_axis("columns", 2, 1, widest);
}

void plot_row_length(page *out, const json_t *kernel) {
    const json_t *counts = json_object_get(kernel, "counts");
    if (field_count(kernel, "elements") == 0) {
        return;
    }
    frame plot = {"Error against row length", width_axis(kernel),
                  error_axis(field_figure(kernel, "max_ulp"))};
    frame_open(out, &plot);
    print_width_marks(out, &plot, kernel, "inconclusive");
    print_width_marks(out, &plot, kernel, "fail");
    page_print(out, "<path class=\"dots\" d=\"");
    print_width_dots(out, &plot, kernel);
    page_print(out, "\"/></svg><p class=\"key\"><i class=\"dot\"></i>worst error");
    if (field_count(counts, "fail") > 0) {
        page_print(out, " <i class=\"mark fail\"></i>a case failed");
    }
    if (field_count(counts, "inconclusive") > 0) {
        page_print(out, " <i class=\"mark open\"></i>inconclusive");
    }
    page_print(out, "</p></figure>\n");
}

/* The column where a case's failure was seen, or where its maximum was missed; or -1. */
static json_int_t failing_column(const json_t *entry, const operation *op) {
    const json_t *wrong = json_object_get(entry, "failure");
    const json_t *index = json_object_get(json_object_get(wrong, "expected"), "index");
    const tensor_id tensor = op ? operation_tensor(op, field_text(wrong, "tensor")) : NO_TENSOR;
    if (index) {
        return json_integer_value(index);
    }
    return tensor != NO_TENSOR && tensor_has_axis(op, tensor, AXIS_COLUMNS)
               ? field_count(wrong, "column")
               : -1;
}

static int y_of_column(const frame *plot, const json_t *entry, double column) {
    return y_at(plot, 100 * column / fmax((double)field_count(entry, "columns"), 1));
}

static void print_places(page *out, const frame *plot, const json_t *kernel) {
    const operation *op = operation_find(field_text(kernel, "op"));
    int previous = -1;
    json_t *entry;
    FOR_EACH(entry, kernel, "cases") {
        const int x = x_at(plot, (double)field_count(entry, "columns"));
        const json_t *run =
            json_object_get(json_object_get(json_object_get(entry, "failure"), "study"), "run");
        const json_int_t column = failing_column(entry, op);
        if (field_is(entry, "verdict", "fail") && x != previous) {
            page_print(out, "<path class=\"width\" d=\"M%d %dV%d\"/>", x, TOP, BOTTOM);
            previous = x;
        }
        if (column >= 0) {
            page_print(out, "<path class=\"spot\" d=\"M%d %dh0\"/>", x,
                       y_of_column(plot, entry, (double)column + 0.5));
        }
        if (run && op && operation_axis(op) == AXIS_COLUMNS) {
            page_print(out, "<path class=\"run\" d=\"M%d %dV%d\"/>", x,
                       y_of_column(plot, entry, entry_at(run, 0)),
                       y_of_column(plot, entry, entry_at(run, 1) + 1));
        }
    }
}

void plot_failures(page *out, const json_t *kernel) {
    if (!field_is(kernel, "verdict", "fail")) {
        return;
    }
    frame plot = {"Where it fails", width_axis(kernel), {"position in the row (%)", 0, 0, 100, 25}};
    frame_open(out, &plot);
    print_width_marks(out, &plot, kernel, "pass");
    print_places(out, &plot, kernel);
    page_print(out, "</svg><p class=\"key\"><i class=\"mark pass\"></i>a case passed <i "
                    "class=\"mark fail\"></i>a case "
                    "failed <i class=\"dot wrong\"></i>its first wrong result <i "
                    "class=\"line\"></i>columns measured as "
                    "faulty</p></figure>\n");
}
