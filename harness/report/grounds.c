#include "harness/report/grounds.h"

#include "harness/base/fields.h"

#include <math.h>

/* A stored count may be anything. */
static void add_count(json_int_t *sum, const json_t *entry, const char *key) {
    if (__builtin_add_overflow(*sum, field_count(entry, key), sum)) {
        *sum = INT64_MAX;
    }
}

void grounds_add(grounds *sum, const json_t *entry) {
    add_count(&sum->rows, entry, "rows");
    add_count(&sum->by_reference, entry, "by_reference");
    add_count(&sum->whole, entry, "confirmed");
    add_count(&sum->in_part, entry, "confirmed_in_part");
    sum->normalizer_allowed =
        fmax(sum->normalizer_allowed, field_figure(entry, "normalizer_allowed"));
    sum->weight_allowed = fmax(sum->weight_allowed, field_figure(entry, "weight_allowed"));
    sum->output_allowed = fmax(sum->output_allowed, field_figure(entry, "output_allowed"));
}

bool grounds_put(json_t *kernel, const grounds *sum) {
    return (sum->weight_allowed == 0 ||
            (field_put(kernel, "weight_allowed", figure_to_json(sum->weight_allowed)) &&
             field_put(kernel, "output_allowed", figure_to_json(sum->output_allowed)))) &&
           json_object_update_new(kernel,
                                  json_pack("{sI sI sI sI so}", "rows", sum->rows, "by_reference",
                                            sum->by_reference, "confirmed", sum->whole,
                                            "confirmed_in_part", sum->in_part, "normalizer_allowed",
                                            figure_to_json(sum->normalizer_allowed))) == 0;
}

/* To two digits, and upwards, so as to claim no more than was shown. */
static double rounded_up(double figure) {
    const double unit = pow(10, floor(log10(figure)) - 1);
    return figure > 0 ? ceil(figure / unit) * unit : 0;
}

void grounds_tell(sentence *words, const grounds *sum) {
    if (sum->weight_allowed > 0) {
        sentence_add(words, " ",
                     "On these tensors the bound allowed an error of up to %.3g%% of a query's "
                     "largest output, so keys that hold %.3g%% of its weight could be lost unseen. "
                     "A suite sees any one key.",
                     100 * rounded_up(sum->output_allowed), 100 * rounded_up(sum->weight_allowed));
    } else if (sum->normalizer_allowed > 0) {
        sentence_add(words, " ", "The largest error allowed in a normalizer was a relative %.2g.",
                     rounded_up(sum->normalizer_allowed));
    }
    if (sum->by_reference == 0 && sum->whole == 0 && sum->in_part == 0) {
        return;
    }
    sentence_add(words, " ", "Of %s, the reference", phrase_count(sum->rows, "row").text);
    if (sum->by_reference > 0) {
        sentence_add(words, " ", "decided %lld%s", sum->by_reference,
                     sum->whole > 0 || sum->in_part > 0 ? ", and" : "");
    }
    if (sum->whole > 0 || sum->in_part > 0) {
        sentence_add(words, " ", "confirmed the estimates of %lld whole and %lld in part",
                     sum->whole, sum->in_part);
    }
    sentence_add(words, "", ".");
}
