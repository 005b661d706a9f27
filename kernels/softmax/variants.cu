/* The softmax and log_softmax kernels that a module offers. */
#include "kernels/softmax/auto.h"
#include "kernels/softmax/tree.h"

/* How many terms up to 1 can be summed in A without overflow. In f16, rounding upwards at each of
 * 100 levels leaves a sum below 1.06 n. */
template <typename A> inline constexpr int64_t widest_sum = INT64_MAX;
template <> inline constexpr int64_t widest_sum<f16> = 60000;

template <template <typename, typename> class Design, typename T, typename A>
static void softmax_add_format(variant added) {
    added.dtype = dtype_name<T>;
    added.accuracy = accuracy_name<A>;
    added.launch = Design<T, A>::run;
    added.max_columns = smaller(added.max_columns, widest_sum<A>);
    variant_add(added);
}

/* The precise variants come under both conventions for a masked row. */
template <template <typename, typename> class Design>
static void softmax_add_formats(variant added) {
    if (!added.chosen.logarithm) {
        softmax_add_format<Design, bf16, bf16>(added);
        softmax_add_format<Design, f16, f16>(added);
    }
    softmax_add_format<Design, float, double>(added);
    for (int zero = 0; zero <= 1; zero++) {
        added.chosen.zero_masked = zero != 0;
        softmax_add_format<Design, bf16, float>(added);
        softmax_add_format<Design, f16, float>(added);
        softmax_add_format<Design, float, float>(added);
    }
}

static variant softmax_design(const char *name, const char *edges) {
    variant design = {"softmax", name, nullptr, nullptr, nullptr, "strided in-place", edges};
    design.min_columns = 0;
    return design;
}

static variant as_log_softmax(variant design) {
    design.op = "log_softmax";
    design.chosen.logarithm = true;
    return design;
}

static const registration softmax_variants([] {
    variant wave = softmax_design("wave", "32,64");
    wave.declares = "strided in-place lanes=32";
    wave.max_columns = WAVE_MAX_COLUMNS;
    softmax_add_formats<softmax_wave>(wave);

    softmax_add_formats<softmax_tree>(softmax_design("tree", "512,1024,2048"));

    variant single_row = softmax_design("single_row", "128,256");
    single_row.min_columns = 1;
    single_row.max_columns = SINGLE_ROW_MAX_COLUMNS;
    softmax_add_formats<softmax_single_row>(single_row);

    const variant looped = softmax_design("looped", BLOCK_FOR_EDGES);
    softmax_add_formats<softmax_looped>(looped);
    softmax_add_formats<softmax_looped>(as_log_softmax(looped));

    softmax_add_format<softmax_looped, double, double>(looped);
    softmax_add_format<softmax_looped, double, double>(as_log_softmax(looped));

    variant in_pieces = softmax_design("split", SPLIT_EDGES);
    in_pieces.scratch_bytes = split_scratch_bytes;
    softmax_add_formats<softmax_split>(in_pieces);

    variant by_shape = softmax_design("auto", SOFTMAX_AUTO_EDGES);
    by_shape.scratch_bytes = split_scratch_bytes_if_it_pays;
    by_shape.keeps_subnormals = false;
    softmax_add_formats<softmax_auto>(by_shape);
    softmax_add_formats<softmax_auto>(as_log_softmax(by_shape));
});
