/* How fast long rows get their softmax goldens, beside a plain 128-bit MPFR loop. One core. */
#include "vectors/distinct.h"
#include "vectors/publish/publish.h"
#include "vectors/recipes/recipe.h"

#include <mpfr.h>
#include <stdlib.h>
#include <time.h>

enum { PLAIN_PRECISION = 128, PLAIN_SAMPLE = 100000 };

static double seconds_since(clock_t start) {
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

/* One exponential, one addition and one division an element. */
static double plain_seconds_an_element(const batch *data) {
    const size_t count = data->columns < PLAIN_SAMPLE ? data->columns : PLAIN_SAMPLE;
    mpfr_t term, sum;
    mpfr_inits2(PLAIN_PRECISION, term, sum, (mpfr_ptr)NULL);
    mpfr_set_ui(sum, 1, MPFR_RNDN);
    const clock_t start = clock();
    for (size_t i = 0; i < count; i++) {
        mpfr_set_d(term, batch_value(data, LEADING_INPUT, i) - 20, MPFR_RNDN);
        mpfr_exp(term, term, MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
        mpfr_div(term, term, sum, MPFR_RNDN);
    }
    const double seconds = seconds_since(start);
    mpfr_clears(term, sum, (mpfr_ptr)NULL);
    return seconds / (double)count;
}

static const char *time_row(FILE *out, const char *name, const batch *data) {
    distinct values = {0};
    golden_row found = {0};
    uint64_t *words = calloc(data->columns, sizeof *words);
    if (words != NULL) {
        array_to_words(words, batch_array(data, LEADING_INPUT));
    }
    const bool ready = words != NULL && distinct_find(&values, words, data->columns);
    const clock_t start = clock();
    const char *error = ready ? golden_find(&found, data, 0) : "out of memory";
    const double each = seconds_since(start) / (double)data->columns;
    if (error == NULL) {
        fprintf(out, "%-12s %-5s %8zu %9zu %12.1f %9.1f\n", name, dtypes[data->kind.format].name,
                data->columns, values.count, 1e-6 / each, plain_seconds_an_element(data) / each);
    }
    distinct_free(&values);
    golden_free(&found);
    free(words);
    return error;
}

/* Unlike the suite's long rows, these use every value that the format has near their mean. */
static void draw_unrounded(draft *row) {
    for (size_t i = 0; i < row->length; i++) {
        const fixed coarse = draft_normal(row, 4 * FIXED_ONE);
        draft_set(row, i, coarse + draft_between(row, 0, FIXED_ONE / 16));
    }
}

const char *timing_write(FILE *out) {
    const recipe unrounded = {.name = "unrounded", .draw = draw_unrounded};
    const struct {
        const recipe *method;
        size_t columns;
    } rows[] = {{&recipe_gpt2_logits, GPT2_VOCABULARY},
                {&recipe_normal, 131072},
                {&recipe_normal, 1048576},
                {&unrounded, 131072},
                {&unrounded, 1048576}};
    const char *error = NULL;
    fprintf(out, "row          dtype  columns  distinct M elements/s  x plain\n");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        for (format_id format = FORMAT_BF16; error == NULL && format <= FORMAT_F16; format++) {
            const case_spec spec = {
                .recipe = rows[i].method, .rows = 1, .columns = rows[i].columns, .parts = 1};
            batch data;
            error = case_generate(&data, &spec,
                                  &(signature){.op = &softmax_operation, .format = format}, 0);
            error = error != NULL ? error : time_row(out, rows[i].method->name, &data);
            batch_free(&data);
        }
    }
    return error;
}
