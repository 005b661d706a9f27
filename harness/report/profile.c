/* A kernel's profile in JSON. Empty bins are left out. */
#include "harness/report/document.h"

enum { CONVENTION_VALUES = sizeof conventions[0].values / sizeof conventions[0].values[0] };

static json_t *histogram_to_json(const profile *measured) {
    json_t *bins = json_array();
    bool made = true;
    for (int bin = 0; made && bin < HISTOGRAM_BINS; bin++) {
        if (measured->histogram[bin] > 0) {
            made = list_add(bins, json_pack("[io]", bin, count_to_json(measured->histogram[bin])));
        }
    }
    return kept_if(made, bins);
}

static json_t *distance_to_json(const profile *measured) {
    json_t *bins = json_array();
    bool made = true;
    for (int bin = 0; made && bin < DISTANCE_BINS; bin++) {
        double error = measured->distance[bin].error_ulp;
        double bound = measured->distance[bin].bound_ulp;
        if (error != 0 || bound != 0) {
            made = list_add(bins,
                            json_pack("[ioo]", bin, figure_to_json(error), figure_to_json(bound)));
        }
    }
    return kept_if(made, bins);
}

static json_t *outcomes_to_json(const uint64_t counts[OUTCOME_COUNT]) {
    json_t *outcomes = json_object();
    bool made = true;
    for (size_t outcome = 0; made && outcome < OUTCOME_COUNT; outcome++) {
        if (counts[outcome] > 0) {
            made = field_put(outcomes, outcome_names[outcome], count_to_json(counts[outcome]));
        }
    }
    return kept_if(made, outcomes);
}

static json_t *special_to_json(const profile *measured) {
    json_t *kinds = json_object();
    bool made = true;
    for (size_t kind = 0; made && kind < SPECIAL_COUNT; kind++) {
        if (measured->special[kind].rows > 0) {
            made = field_put(kinds, special_names[kind],
                             json_pack("{so so so}", "rows",
                                       count_to_json(measured->special[kind].rows), "wrong",
                                       count_to_json(measured->special[kind].wrong), "outcomes",
                                       outcomes_to_json(measured->special[kind].outcomes)));
        }
    }
    return kept_if(made, kinds);
}

json_t *conventions_to_json(const unsigned masks[CONVENTION_COUNT]) {
    json_t *all = json_object();
    bool made = true;
    for (size_t id = 0; made && id < CONVENTION_COUNT; id++) {
        if (masks[id] == 0) {
            continue;
        }
        json_t *values = json_array();
        made = field_put(all, conventions[id].name, values);
        for (size_t value = 0; made && conventions[id].values[value]; value++) {
            if (masks[id] >> value & 1U) {
                made = list_add(values, json_string(conventions[id].values[value]));
            }
        }
    }
    return kept_if(made, all);
}

json_t *profile_to_json(const profile *measured) {
    return json_pack("{so so so so so}", "histogram", histogram_to_json(measured), "distance",
                     distance_to_json(measured), "special", special_to_json(measured), "shown",
                     conventions_to_json(measured->shown), "contradicted",
                     conventions_to_json(measured->contradicted));
}

static bool bins_from_json(profile *measured, const json_t *stored) {
    json_t *entry;
    json_int_t bin;
    FOR_EACH(entry, stored, "histogram") {
        json_int_t count;
        if (json_unpack(entry, "[II]", &bin, &count) != 0 || bin < 0 || bin >= HISTOGRAM_BINS ||
            count < 0) {
            return false;
        }
        measured->histogram[bin] = (uint64_t)count;
    }
    FOR_EACH(entry, stored, "distance") {
        double error, bound;
        if (json_unpack(entry, "[IFF]", &bin, &error, &bound) != 0 || bin < 0 ||
            bin >= DISTANCE_BINS) {
            return false;
        }
        measured->distance[bin].error_ulp = error;
        measured->distance[bin].bound_ulp = bound;
    }
    return true;
}

static bool conventions_from_json(unsigned masks[CONVENTION_COUNT], const json_t *stored) {
    for (size_t id = 0; id < CONVENTION_COUNT; id++) {
        json_t *name;
        FOR_EACH(name, stored, conventions[id].name) {
            size_t value = names_find(conventions[id].values, CONVENTION_VALUES, text_of(name));
            if (value == CONVENTION_VALUES) {
                return false;
            }
            masks[id] |= 1U << value;
        }
    }
    return true;
}

bool profile_from_json(profile *measured, const json_t *stored) {
    memset(measured, 0, sizeof *measured);
    for (size_t kind = 0; kind < SPECIAL_COUNT; kind++) {
        const json_t *rows =
            json_object_get(json_object_get(stored, "special"), special_names[kind]);
        measured->special[kind].rows = (uint64_t)field_count(rows, "rows");
        measured->special[kind].wrong = (uint64_t)field_count(rows, "wrong");
        for (size_t outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            measured->special[kind].outcomes[outcome] =
                (uint64_t)field_count(json_object_get(rows, "outcomes"), outcome_names[outcome]);
        }
    }
    return json_is_object(stored) && bins_from_json(measured, stored) &&
           conventions_from_json(measured->shown, json_object_get(stored, "shown")) &&
           conventions_from_json(measured->contradicted, json_object_get(stored, "contradicted"));
}
