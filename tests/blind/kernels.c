/* One sound host kernel, chosen by OP, DTYPE and DECLARES, for blind_trial.py to put faults in.
 * It computes in doubles, but in the tiles, splits and merges of a GPU kernel.
 * The faults quote this text, so a change to a line may need a change to them. */
#include "vectors/dtype.h"

#include <math.h>
#include <rowcert/plugin.h>
#include <stdlib.h>

#ifndef OP
#define OP "softmax"
#endif
#ifndef DTYPE
#define DTYPE "bf16"
#endif
#ifndef DECLARES
#define DECLARES ""
#endif

enum { TILE = 32, SPLIT = 1024, LARGEST_DIM = 1024 };

typedef struct {
    void *data; /* NULL if the launch has no such tensor */
    format_id format;
    const int64_t *shape, *strides;
} tensor;

typedef struct {
    double max, sum;
} state;

static const state empty = {-INFINITY, 0};

/* The launch under way. rowcert calls a plugin from one thread. */
static tensor x, y, dy, dx, q, k, v, o, bias, slope, mask, lengths, sink, target, loss;
static tensor max_in, sum_in, lse_in, max_out, sum_out, lse_out, rescale, tile_max, chosen, weight;
static int64_t rows, columns, parts, top;
static double scale, softcap, smoothing, z_loss;
static double *z, *spare; /* a row each, and a split of zeros after it */

/* What follows `word` among the claims, or NULL. */
static const char *declared(const char *word) {
    const char *found = strstr(DECLARES, word);
    return found ? found + strlen(word) : NULL;
}

static double get(tensor from, int64_t at) {
    const uint64_t bits = dtype_load(from.data, at, dtypes[from.format].bytes);
    return dtype_is_integer(from.format) ? (double)dtype_integer(from.format, bits)
                                         : dtype_decode(from.format, bits);
}

static void put(tensor to, int64_t at, double value) {
    if (to.data) {
        const uint64_t bits = dtype_encode(to.format, value);
        const unsigned bytes = dtypes[to.format].bytes;
        dtype_copy((char *)to.data + at * bytes, &bits, bytes);
    }
}

static double load(tensor from, int64_t row, int64_t column) {
    return get(from, row * from.strides[0] + column);
}

static void store(tensor to, int64_t row, int64_t column, double value) {
    put(to, to.data ? row * to.strides[0] + column : 0, value);
}

static int64_t least(int64_t left, int64_t right) {
    return left < right ? left : right;
}

/* The logit stage. `line` counts the rows of the bias and the mask, and `head` the slopes. */
static double logit(double score, int64_t line, int64_t head, int64_t column) {
    double value = scale * score;
    if (softcap > 0) {
        value = softcap * tanh(value / softcap);
    }
    if (bias.data) {
        const double added = get(bias, line * (q.data ? columns : bias.strides[0]) + column);
        const double factor = slope.data ? get(slope, head) : 1;
        value = added == -INFINITY ? -INFINITY : value + factor * added;
    }
    if (mask.data && get(mask, line * (q.data ? columns : mask.strides[0]) + column) == 0) {
        value = -INFINITY;
    }
    return value;
}

static int64_t length_of(int64_t row) {
    return lengths.data ? least((int64_t)get(lengths, row), columns) : columns;
}

static void load_logits(int64_t row) {
    const int64_t length = length_of(row);
    for (int64_t j = 0; j < columns; j++) {
        z[j] = j < length ? logit(load(x, row, j), row, row, j) : -INFINITY;
    }
}

/* e^(value - max), but 0 for -inf even where the maximum is -inf too. */
static double term(double value, double max) {
    return value == -INFINITY ? 0 : exp(value - max);
}

static state merge(state left, state right) {
    const double max = fmax(left.max, right.max);
    return (state){max, left.sum * term(left.max, max) + right.sum * term(right.max, max)};
}

/* Takes the logits from `begin` to `end` into a running state. */
static state update(state old, int64_t begin, int64_t end) {
    state next = old;
    for (int64_t j = begin; j < end; j++) {
        next.max = fmax(next.max, z[j]);
    }
    next.sum = old.sum * term(old.max, next.max);
    for (int64_t j = begin; j < end; j++) {
        next.sum += term(z[j], next.max);
    }
    return next;
}

static state with_sink(state total, int64_t head) {
    const double extra = sink.data ? get(sink, head) : -INFINITY;
    return extra == -INFINITY ? total : merge(total, (state){extra, 1});
}

static state row_state(int64_t row) {
    state total = empty;
    for (int64_t split = 0; split < columns; split += SPLIT) {
        const int64_t end = least(split + SPLIT, columns);
        state partial = empty;
        for (int64_t tile = split; tile < end; tile += TILE) {
            partial = update(partial, tile, least(tile + TILE, end));
        }
        total = merge(total, partial);
    }
    return with_sink(total, row);
}

static bool gives_zeros(state total) {
    return total.sum == 0 && declared("masked-row=zero");
}

static void softmax(int64_t row) {
    load_logits(row);
    const state total = row_state(row);
    const double inverse = gives_zeros(total) ? 0 : 1 / total.sum;
    for (int64_t j = 0; j < columns; j++) {
        store(y, row, j, term(z[j], total.max) * inverse);
    }
}

static void log_softmax(int64_t row) {
    load_logits(row);
    const state total = row_state(row);
    const double log_sum = log(total.sum);
    for (int64_t j = 0; j < columns; j++) {
        store(y, row, j, gives_zeros(total) ? -INFINITY : (z[j] - total.max) - log_sum);
    }
}

static void logsumexp(int64_t row) {
    load_logits(row);
    const state total = row_state(row);
    double result = total.max + log(total.sum);
    if (total.max == INFINITY) {
        result = INFINITY;
        for (int64_t j = 0; j < columns; j++) {
            result = isnan(z[j]) ? NAN : result;
        }
    }
    store(y, row, 0, result);
}

static void store_state(int64_t row, state result) {
    store(max_out, row, 0, result.max);
    store(sum_out, row, 0, result.sum);
}

static state load_state(int64_t row, int64_t part) {
    const state given = {load(max_in, row, part), load(sum_in, row, part)};
    if (!(given.sum >= 0 && given.sum < INFINITY && given.max < INFINITY)) {
        return (state){0, NAN};
    }
    return given.sum == 0 ? empty : given;
}

static void normalizer(int64_t row) {
    load_logits(row);
    store_state(row, row_state(row));
}

static state merged_states(int64_t row, int64_t count) {
    state joined = empty;
    for (int64_t part = 0; part < count; part++) {
        joined = merge(joined, load_state(row, part));
    }
    return joined;
}

static void merge_states(int64_t row) {
    store_state(row, merged_states(row, columns));
}

static void flash_update(int64_t row) {
    load_logits(row);
    const state earlier = max_in.data ? load_state(row, 0) : empty;
    const state own = row_state(row);
    const state later = merge(earlier, own);
    for (int64_t j = 0; j < columns; j++) {
        store(y, row, j, term(z[j], later.max));
    }
    store(rescale, row, 0, term(earlier.max, later.max));
    store(tile_max, row, 0, own.max);
    store_state(row, later);
}

/* Writes the parts' outputs, weighed by `spare`, over the divisor. `z` has each part's maximum. */
static void combine_parts(int64_t row, double divisor) {
    for (int64_t j = 0; j < columns; j++) {
        double mixed = 0;
        for (int64_t part = 0; part < parts; part++) {
            if (z[part] != -INFINITY) {
                mixed += spare[part] * load(x, row, part * x.strides[1] + j);
            }
        }
        store(y, row, j, mixed / divisor);
    }
}

static double lse_unit(void) {
    return declared("lse-base=2") ? log(2) : 1;
}

static double lse_of(state total) {
    const double marker = declared("empty-lse=+inf") ? INFINITY : -INFINITY;
    return total.sum == 0 ? marker : (total.max + log(total.sum)) / lse_unit();
}

static void merge_attention(int64_t row) {
    const bool plus_is_empty = declared("empty-lse=+inf") || declared("empty-lse=either");
    for (int64_t part = 0; part < parts; part++) {
        const double given = load(lse_in, row, part);
        z[part] = given == INFINITY && plus_is_empty ? -INFINITY : given * lse_unit();
    }
    const state joined = update(empty, 0, parts);
    for (int64_t part = 0; part < parts; part++) {
        spare[part] = term(z[part], joined.max);
    }
    combine_parts(row, joined.sum == 0 ? 1 : joined.sum);
    store(lse_out, row, 0, lse_of(joined));
}

static void merge_partials(int64_t row) {
    const state joined = merged_states(row, parts);
    for (int64_t part = 0; part < parts; part++) {
        const state piece = load_state(row, part);
        z[part] = piece.max;
        spare[part] = term(piece.max, joined.max);
        spare[part] *= declared("partials=normalized") ? piece.sum : 1;
    }
    combine_parts(row, gives_zeros(joined) ? 1 : joined.sum);
}

/* Takes the keys from `begin` to `end`, a tile at a time, into an output that is not normalized. */
static state attend_split(double *output, const double *values, int64_t begin, int64_t end) {
    const int64_t dim = q.shape[3];
    state running = empty;
    memset(output, 0, dim * sizeof *output);
    for (int64_t tile = begin; tile < end; tile += TILE) {
        const int64_t stop = least(tile + TILE, end);
        const state next = update(running, tile, stop);
        const double correction = term(running.max, next.max);
        for (int64_t d = 0; d < dim; d++) {
            output[d] *= correction;
        }
        for (int64_t key = tile; key < stop; key++) {
            const double share = term(z[key], next.max);
            for (int64_t d = 0; d < dim && z[key] != -INFINITY; d++) {
                output[d] += share * values[key * dim + d];
            }
        }
        running = next;
    }
    return running;
}

static void attend(int64_t row, int64_t head, int64_t query, const double *keys,
                   const double *values) {
    const int64_t queries = q.shape[2], dim = q.shape[3];
    const int64_t line = (row * q.shape[1] + head) * queries + query;
    const int64_t diagonal = declared("causal=top-left") ? query : query + columns - queries;
    const bool causal = declared("causal=top-left") || declared("causal=bottom-right");
    const int64_t limit = causal ? least(diagonal + 1, length_of(row)) : length_of(row);
    const char *window = declared("window=");
    const int64_t first = window ? diagonal - strtol(window, NULL, 10) : 0;
    double asked[LARGEST_DIM], piece[LARGEST_DIM], result[LARGEST_DIM] = {0};
    for (int64_t d = 0; d < dim; d++) {
        asked[d] = get(q, line * dim + d);
    }
    for (int64_t key = 0; key < limit; key++) {
        double score = 0;
        for (int64_t d = 0; d < dim && key >= first; d++) {
            score += asked[d] * keys[key * dim + d];
        }
        z[key] = key >= first ? logit(score, line, head, key) : -INFINITY;
    }
    state whole = with_sink(empty, head);
    for (int64_t split = 0; split < limit; split += SPLIT) {
        const state part = attend_split(piece, values, split, least(split + SPLIT, limit));
        const state both = merge(whole, part);
        const double kept = term(whole.max, both.max), gained = term(part.max, both.max);
        for (int64_t d = 0; d < dim; d++) {
            result[d] = kept * result[d] + gained * piece[d];
        }
        whole = both;
    }
    for (int64_t d = 0; d < dim; d++) {
        put(o, line * dim + d, gives_zeros(whole) ? 0 : result[d] / whole.sum);
    }
    put(lse_out, line, lse_of(whole));
}

static void attention(int64_t row) {
    const int64_t heads = q.shape[1], key_heads = k.shape[1], size = columns * q.shape[3];
    double *keys = calloc(2 * size + 1, sizeof *keys);
    if (!keys || q.shape[3] > LARGEST_DIM) {
        abort();
    }
    for (int64_t head = 0; head < heads; head++) {
        const int64_t key_head = head / (heads / key_heads);
        for (int64_t i = 0; i < size; i++) {
            keys[i] = get(k, (row * key_heads + key_head) * size + i);
            keys[size + i] = get(v, (row * key_heads + key_head) * size + i);
        }
        for (int64_t query = 0; query < q.shape[2]; query++) {
            attend(row, head, query, keys, keys + size);
        }
    }
    free(keys);
}

/* Adds up `spare`, a tile at a time. */
static double row_sum(void) {
    double sum = 0;
    for (int64_t start = 0; start < columns; start += TILE) {
        double tile_sum = 0;
        for (int64_t j = start; j < least(start + TILE, columns); j++) {
            tile_sum += spare[j];
        }
        sum += tile_sum;
    }
    return sum;
}

static void softmax_backward(int64_t row) {
    for (int64_t j = 0; j < columns; j++) {
        spare[j] = load(y, row, j) * load(dy, row, j);
    }
    const double dot = row_sum();
    for (int64_t j = 0; j < columns; j++) {
        store(dx, row, j, scale * load(y, row, j) * (load(dy, row, j) - dot));
    }
}

static void log_softmax_backward(int64_t row) {
    for (int64_t j = 0; j < columns; j++) {
        spare[j] = load(dy, row, j);
    }
    const double incoming = row_sum();
    for (int64_t j = 0; j < columns; j++) {
        store(dx, row, j, scale * (spare[j] - exp(load(y, row, j)) * incoming));
    }
}

/* The derivative of a logit by its input. */
static double logit_derivative(int64_t row, int64_t column) {
    const bool capped = softcap > 0 && z[column] != -INFINITY;
    const double bent = capped ? tanh(scale * load(x, row, column) / softcap) : 0;
    return scale * (1 - bent * bent);
}

static void cross_entropy(int64_t row) {
    const int64_t label = (int64_t)get(target, row);
    const char *ignore_index = declared("ignore-index=");
    const bool ignored = ignore_index && label == strtol(ignore_index, NULL, 10);
    load_logits(row);
    const state total = row_state(row);
    const double lse = total.max + log(total.sum), spread = smoothing / (double)columns;
    const double picked = ignored ? 0 : z[label];
    double cost = (1 - smoothing) * ((total.max - picked) + log(total.sum)) + z_loss * lse * lse;
    if (smoothing > 0) {
        memcpy(spare, z, columns * sizeof *z);
        cost += smoothing * lse - spread * row_sum();
    }
    store(loss, row, 0, ignored ? 0 : cost);
    for (int64_t j = 0; j < columns && dx.data; j++) {
        const double probability = term(z[j], total.max) / total.sum;
        const double wanted = (j == label ? 1 - smoothing : 0) + spread;
        const double gradient = (1 + 2 * z_loss * lse) * probability - wanted;
        store(dx, row, j, ignored ? 0 : gradient * logit_derivative(row, j));
    }
}

/* Whether the column `later` outranks one that lies before it. Their keys are in `spare`. */
static bool outranks(int64_t later, int64_t earlier) {
    const double challenger = spare[later], holder = spare[earlier];
    if (isnan(challenger) != isnan(holder)) {
        return declared("nan=skipped") ? isnan(holder) : isnan(challenger);
    }
    if (challenger == holder || isnan(holder)) {
        return declared("ties=last");
    }
    return challenger > holder;
}

/* The best column that is not taken: first that of each tile, then that of the tiles' winners. */
static int64_t best_column(const bool *taken) {
    int64_t best = -1;
    for (int64_t base = 0; base < columns; base += TILE) {
        int64_t winner = -1;
        for (int64_t j = base; j < least(base + TILE, columns); j++) {
            if (!(taken && taken[j]) && (winner < 0 || outranks(j, winner))) {
                winner = j;
            }
        }
        if (winner >= 0 && (best < 0 || outranks(winner, best))) {
            best = winner;
        }
    }
    return best;
}

static void argmax(int64_t row) {
    for (int64_t j = 0; j < columns; j++) {
        spare[j] = load(x, row, j);
    }
    store(y, row, 0, (double)best_column(NULL));
}

static void topk(int64_t row) {
    bool *taken = calloc(columns + SPLIT, sizeof *taken);
    int64_t *picks = calloc(top + 1, sizeof *picks);
    if (!taken || !picks) {
        abort();
    }
    for (int64_t j = 0; j < columns; j++) {
        z[j] = load(x, row, j);
    }
    const state all = row_state(row);
    for (int64_t j = 0; j < columns; j++) {
        spare[j] = bias.data ? term(z[j], all.max) / all.sum + load(bias, row, j) : z[j];
    }
    state among = empty;
    for (int64_t rank = 0; rank < top; rank++) {
        picks[rank] = best_column(taken);
        taken[picks[rank]] = true;
        among = update(among, picks[rank], picks[rank] + 1);
    }
    const state over = declared("weights=renormalized") && !isnan(all.sum) ? among : all;
    for (int64_t rank = 0; rank < top; rank++) {
        const double value = z[picks[rank]];
        const double routed = gives_zeros(over) ? 0 : term(value, over.max) / over.sum;
        store(chosen, row, rank, (double)picks[rank]);
        store(weight, row, rank, declared("weights=logits") ? value : routed);
    }
    free(taken);
    free(picks);
}

static const struct {
    const char *name;
    void (*run)(int64_t row);
} operations[] = {{"softmax", softmax},
                  {"log_softmax", log_softmax},
                  {"logsumexp", logsumexp},
                  {"argmax", argmax},
                  {"normalizer", normalizer},
                  {"merge", merge_states},
                  {"flash_update", flash_update},
                  {"merge_attention", merge_attention},
                  {"merge_partials", merge_partials},
                  {"attention", attention},
                  {"softmax_backward", softmax_backward},
                  {"log_softmax_backward", log_softmax_backward},
                  {"cross_entropy", cross_entropy},
                  {"topk", topk}};

static tensor find(const rowcert_call *call, const char *name) {
    const rowcert_tensor *found = rowcert_find_tensor(call, name);
    for (format_id format = 0; found && format < FORMAT_END; format++) {
        if (strcmp(dtypes[format].name, found->dtype) == 0) {
            return (tensor){found->data, format, found->shape, found->strides};
        }
    }
    return (tensor){0};
}

static double parameter(const rowcert_call *call, const char *name, double absent) {
    const double *found = rowcert_find_parameter(call, name);
    return found ? *found : absent;
}

static void bind(const rowcert_call *call) {
    x = find(call, "x"), y = find(call, "y"), dy = find(call, "dy"), dx = find(call, "dx");
    q = find(call, "q"), k = find(call, "k"), v = find(call, "v"), o = find(call, "o");
    bias = find(call, "bias"), slope = find(call, "slope"), mask = find(call, "mask");
    lengths = find(call, "lengths"), sink = find(call, "sink"), target = find(call, "target");
    max_in = find(call, "max_in"), sum_in = find(call, "sum_in"), lse_in = find(call, "lse_in");
    max_out = find(call, "max"), sum_out = find(call, "sum"), lse_out = find(call, "lse");
    rescale = find(call, "rescale"), tile_max = find(call, "tile_max");
    loss = find(call, "loss"), chosen = find(call, "index"), weight = find(call, "weight");
    rows = call->rows, columns = call->columns, parts = call->parts;
    scale = parameter(call, "scale", 1), softcap = parameter(call, "softcap", 0);
    smoothing = parameter(call, "smoothing", 0), z_loss = parameter(call, "z_loss", 0);
    top = (int64_t)parameter(call, "k", 0);
}

static const char *launch(const rowcert_call *call) {
    size_t which = 0;
    while (strcmp(operations[which].name, OP) != 0) {
        which++;
    }
    bind(call);
    const int64_t room = columns + parts + SPLIT;
    z = calloc(2 * room, sizeof *z);
    if (!z) {
        return "out of memory";
    }
    spare = z + room;
    for (int64_t row = 0; row < rows; row++) {
        operations[which].run(row);
    }
    free(z);
    return NULL;
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_kernel kernel = {
        .name = "blind", .op = OP, .dtype = DTYPE, .declares = DECLARES, .launch = launch};
    static const rowcert_plugin plugin = {.version = ROWCERT_PLUGIN_VERSION,
                                          .backend = "host",
                                          .kernels = &kernel,
                                          .kernel_count = 1};
    return &plugin;
}
