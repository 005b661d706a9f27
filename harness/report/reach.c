#include "harness/report/reach.h"

#include "harness/base/fields.h"

#include <math.h>

/* What a sum runs over: a case's parts if it has any, or else its columns. */
static json_int_t length_of(const json_t *entry) {
    return field_count(entry, json_object_get(entry, "parts") ? "parts" : "columns");
}

/* The shortest row that was too long; -1 if none was. A case that gives no reason counts as one. */
static json_int_t too_long_from(const json_t *entry) {
    if (json_object_get(entry, "too_long_from")) {
        return field_count(entry, "too_long_from");
    }
    return field_figure(entry, "too_large_from") > 0 ? -1 : length_of(entry);
}

bool reach_of_cases(reach *limits, const json_t *cases) {
    *limits = (reach){0};
    json_int_t shortest = -1;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *entry = json_array_get(cases, i);
        if (!field_is(entry, "verdict", "inconclusive")) {
            continue;
        }
        json_int_t length = too_long_from(entry);
        double maximum = field_figure(entry, "too_large_from");
        if (length >= 0 && (shortest < 0 || length < shortest)) {
            shortest = length;
        }
        if (maximum > 0 && (limits->maximum == 0 || maximum < limits->maximum)) {
            limits->maximum = maximum;
        }
    }
    bool passed = false;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *entry = json_array_get(cases, i);
        json_int_t *longest = json_object_get(entry, "parts") ? &limits->parts : &limits->columns;
        json_int_t length = length_of(entry);
        if (!field_is(entry, "verdict", "pass")) {
            continue;
        }
        /* An empty case shows nothing that could outweigh an inconclusive one. */
        bool shows = length > 0 && field_count(entry, "rows") > 0;
        if (shortest < 0) {
            passed = passed || shows || limits->maximum == 0;
        } else if (shows && length < shortest && length > *longest) {
            *longest = length;
            passed = true;
        }
    }
    return passed;
}

bool reach_put(json_t *kernel, const reach *limits) {
    return field_put(kernel, "passes_up_to",
                     limits->columns > 0 ? json_integer(limits->columns) : json_null()) &&
           (limits->parts == 0 ||
            field_put(kernel, "passes_up_to_parts", json_integer(limits->parts))) &&
           (limits->maximum == 0 ||
            field_put(kernel, "passes_below_maximum", json_real(limits->maximum)));
}

reach reach_of_kernel(const json_t *kernel) {
    return (reach){field_count(kernel, "passes_up_to"), field_count(kernel, "passes_up_to_parts"),
                   field_figure(kernel, "passes_below_maximum")};
}

bool reach_is_limited(const reach *limits) {
    return limits->columns > 0 || limits->parts > 0 || limits->maximum > 0;
}

/* Two digits, rounded down so as to claim no more than was shown. */
static phrase maximum_shown(double maximum) {
    double unit = pow(10, floor(log10(maximum)) - 1);
    return phrase_format("%g", floor(maximum / unit) * unit);
}

phrase reach_cell(const reach *limits) {
    phrase cell = limits->parts > 0
                      ? phrase_format("pass to %s", phrase_count(limits->parts, "part").text)
                  : limits->columns > 0 ? phrase_format("pass to %lld", limits->columns)
                                        : phrase_format("pass");
    return limits->maximum > 0
               ? phrase_format("%s |max|<%s", cell.text, maximum_shown(limits->maximum).text)
               : cell;
}

void reach_tell(sentence *words, const reach *limits) {
    if (reach_is_limited(limits)) {
        sentence_add(words, ", ", "so it passes");
    }
    if (limits->columns > 0) {
        sentence_add(words, " ", "up to %s", phrase_count(limits->columns, "column").text);
    }
    if (limits->parts > 0) {
        sentence_add(words, " ", "up to %s", phrase_count(limits->parts, "part").text);
    }
    if (limits->maximum > 0) {
        sentence_add(words, " ", "for |max| below %s", maximum_shown(limits->maximum).text);
    }
}

double kernel_magnitude(const json_t *kernel) {
    json_t *number = json_loads(field_text(json_object_get(kernel, "contract"), "magnitude"),
                                JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    const double magnitude = json_number_value(number);
    json_decref(number);
    return magnitude;
}
