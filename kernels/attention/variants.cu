/* The flash_update, merge_attention and merge_partials kernels that a module offers. */
#include "kernels/attention/flash_update.h"
#include "kernels/attention/merge_attention.h"
#include "kernels/parts/fast_path.h"

#include <initializer_list>

template <typename T>
static const char *flash_update_auto(const rowcert_call &call, choices chosen) {
    const rowcert_flash_state state = {call.max_in, static_cast<const float *>(call.sum_in),
                                       call.max, static_cast<float *>(call.sum),
                                       static_cast<float *>(call.rescale)};
    return or_else(rowcert_launch_flash_update(work_of<T>(call, chosen), {call.y, call.y_stride},
                                               {call.x, call.stride}, state),
                   flash_update_block<T>, call, chosen);
}

template <typename T>
static const char *merge_attention_auto(const rowcert_call &call, choices chosen) {
    const char *tried = rowcert_launch_merge_attention(
        work_of<T>(call, chosen), {call.y, call.y_stride}, static_cast<float *>(call.lse),
        {call.x, call.stride}, static_cast<const float *>(call.lse_in), call.parts);
    return or_else(tried, merge_parts_block<T>, call, chosen);
}

template <typename T> static variant flash_update_variant(choices chosen) {
    variant described = {
        "flash_update",        "block",
        dtype_name<T>,         accuracy_name<precise<T>>,
        flash_update_block<T>, chosen.nz_layout ? "in-place padded" : "strided in-place padded",
        BLOCK_FOR_EDGES};
    described.min_columns = 0;
    described.chosen = chosen;
    return described;
}

template <typename T> static variant merge_parts_variant(const char *op) {
    variant described = {
        op,        "block",        dtype_name<T>, accuracy_name<precise<T>>, merge_parts_block<T>,
        "strided", "32,64,128,256"};
    described.max_parts = MAX_PARTS;
    return described;
}

template <typename T> static void merge_partials_add() {
    variant added = merge_parts_variant<T>("merge_partials");
    added.declares = "strided hidden=garbage";
    variant_add(added);
    added.chosen.normalized_parts = added.chosen.zero_masked = true;
    variant_add(added);
}

static void attention_add_formats() {
    variant lagging = flash_update_variant<bf16>({});
    lagging.chosen.lag = 5;
    lagging.suffix = "lagging";
    variant_add(lagging);

    variant narrow = flash_update_variant<f16>({});
    narrow.chosen.state = state_format::f32;
    narrow.declares = "strided in-place padded rescale-dtype=f16";
    narrow.suffix = "f16_rescale";
    variant_add(narrow);

    variant quantized = merge_parts_variant<bf16>("merge_attention");
    quantized.chosen.out_scale = 100;
    quantized.chosen.saturates = true;
    quantized.declares = "strided out-dtype=e4m3";
    quantized.suffix = "to_e4m3";
    variant_add(quantized);
}

/* The options are independent, so a few combinations reach all of the code. */
template <typename T> static void flash_update_add_variants() {
    const bool narrow = sizeof(T) < sizeof(float); /* otherwise all state formats are the same */
    choices plain = {}, in_f32 = {}, in_storage = {}, in_strips = {};
    in_f32.state = narrow ? state_format::f32 : state_format::mixed;
    in_f32.tile_max = true;
    in_storage.state = narrow ? state_format::storage : state_format::mixed;
    in_storage.repeated_state = in_storage.tile_max = true;
    in_strips.nz_layout = true;
    choices in_strips_repeated = in_strips;
    in_strips_repeated.state = in_f32.state;
    in_strips_repeated.repeated_state = true;
    for (const choices &chosen : {plain, in_f32, in_storage, in_strips, in_strips_repeated}) {
        variant_add(flash_update_variant<T>(chosen));
    }

    variant_add(as_tuned(flash_update_variant<T>(plain), flash_update_auto<T>, TUNED_ROW_EDGES));
}

static void merge_attention_add_rules(variant added) {
    const struct {
        bool base_2;
        empty_marker empty;
    } rules[] = {{false, empty_marker::minus_infinity},
                 {true, empty_marker::minus_infinity},
                 {false, empty_marker::plus_infinity},
                 {false, empty_marker::either}};
    for (const auto &rule : rules) {
        added.chosen.base_2 = rule.base_2;
        added.chosen.empty = rule.empty;
        variant_add(added);
    }
}

template <typename T> static void attention_add_variants() {
    flash_update_add_variants<T>();
    merge_partials_add<T>();
    variant merge = merge_parts_variant<T>("merge_attention");
    merge_attention_add_rules(merge);
    merge_attention_add_rules(as_tuned(merge, merge_attention_auto<T>, merge.edges));
}

static const registration attention_variants([] {
    attention_add_variants<bf16>();
    attention_add_variants<f16>();
    attention_add_variants<float>();
    attention_add_formats();
    variant_add(flash_update_variant<double>({}));
    variant_add(merge_parts_variant<double>("merge_attention"));
    merge_partials_add<double>();
});
