/* Barriers and exchanges between lanes. */
#include "kernels/dialect/runtime/checks.h"

namespace {

SIM_INLINE void exchange(sim_parcel value, uint64_t mask, sim_site site) {
    const int lane = sim_running->lane;
    if (mask != SIM_ACTIVE_LANES && (mask >> lane & 1) == 0) {
        sim_fault("lane %d is not in its own lane mask 0x%llx at %s:%d%s", lane,
                  (unsigned long long)mask, sim_file_name(site), site.line,
                  lane >= 32 && mask >> 32 == 0 ? ": the mask has 32 bits, and a wave 64 lanes"
                                                : "");
    }
    shared_end_turn();
    sim_parcels[lane] = value;
    sim_stop(SIM_SHUFFLE, site, mask);
}

} // namespace

int sim_lane() {
    return sim_running->lane;
}

void sim_barrier(sim_site site) {
    shared_end_turn();
    sim_stop(SIM_BARRIER, site);
}

int sim_count(bool holds, sim_site site) {
    static uint64_t counted_since;
    static int count;
    count = (counted_since == sim_time.barrier ? count : 0) + holds;
    counted_since = sim_time.barrier;
    sim_barrier(site);
    const int all = count;
    sim_barrier(site);
    return all;
}

sim_parcel sim_shuffle(sim_parcel value, int source, uint64_t mask, sim_site site) {
    exchange(value, mask, site);
    if (!(asked_checks & ROWCERT_CHECK_LANES) || (sim_lanes >> source & 1) != 0) {
        return sim_received[source];
    }
    if (!(asked_checks & ROWCERT_CHECK_BY_ZEROS)) {
        sim_fault("thread %d reads lane %d, which takes no part in the shuffle at %s:%d",
                  running_thread(), source, sim_file_name(site), site.line);
    }
    return {};
}

sim_gathered sim_gather(sim_parcel value, uint64_t mask, sim_site site) {
    exchange(value, mask, site);
    return {sim_received, sim_lanes};
}

uint64_t sim_ballot(bool holds, uint64_t mask, sim_site site) {
    static uint64_t counted_in, votes;
    exchange({{holds}}, mask, site);
    if (counted_in != sim_time.round) {
        counted_in = sim_time.round;
        votes = 0;
        for (int lane = 0; lane < sim_wave_size; lane++) {
            votes |= uint64_t{sim_received[lane].bytes[0] == 1} << lane;
        }
    }
    return votes & sim_lanes;
}
