/* Shared memory: its bounds, its poison and its races.
 *
 * Two accesses of a byte race if different threads make them, one of them writes, and neither a
 * barrier nor an exchange within their wave comes between. Two atomic updates do not race, nor does
 * a write of the value that is there already.
 */
#include "kernels/dialect/runtime/checks.h"

#include <algorithm>
#include <deque>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <vector>

uintptr_t shared_range = UINTPTR_MAX - SHARED_RANGE_BYTES; /* no address, until it is mapped */

namespace {

/* An index that is too large or too small by less than this stays in its variable's slot. */
constexpr size_t MARGIN_BYTES = size_t{128} << 10;
constexpr size_t SLOT_BYTES = size_t{512} << 10;
constexpr size_t MOST_BYTES = SLOT_BYTES - 2 * MARGIN_BYTES;

struct record {
    uint64_t round;
    const void *code;
    int thread;
    access_kind kind;
};

/* A thread runs from one stop to the next without a break, so the earliest read that nothing has
 * put in order yet stands for all of them. */
struct history {
    record write, read;
};

struct variable {
    const char *name;
    unsigned char *data;
    size_t bytes;
    size_t grain = 4;   /* no access has split a piece of this size, so each has one history */
    uint64_t block = 0; /* that last used it */
    std::vector<history> past;
};

/* A write that races, unless it turns out to change nothing. */
struct suspect {
    const variable *of;
    size_t offset;
    uint32_t before;
    record earlier, now;
};

std::deque<variable> owned;        /* which never moves them */
std::vector<variable *> variables; /* by slot; the first is the dynamic one */
std::vector<variable *> used;      /* by the last block; all others hold poison */
std::vector<suspect> suspects;
int poison;

[[noreturn]] void give_up(const char *why) {
    fprintf(stderr, "rowcert: %s\n", why);
    abort();
}

variable *add_variable(const char *name, size_t bytes) {
    if (variables.size() == SHARED_RANGE_BYTES / SLOT_BYTES || bytes > MOST_BYTES) {
        give_up("the CPU executor holds 4,095 __shared__ variables, each of up to 256 KiB");
    }
    /* Variables that all began in one cache set would evict each other. */
    const size_t offset =
        variables.size() * SLOT_BYTES + MARGIN_BYTES - variables.size() % 16 * 256;
    auto *data = reinterpret_cast<unsigned char *>(shared_range + offset); // NOLINT(*-int-to-ptr)
    memset(data, poison, bytes);
    return variables.emplace_back(&owned.emplace_back(variable{name, data, bytes, 4, 0, {}}));
}

variable *dynamic_variable() {
    if (variables.empty()) {
        void *range = mmap(nullptr, SHARED_RANGE_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (range == MAP_FAILED) {
            give_up("the CPU executor cannot reserve addresses for shared memory");
        }
        shared_range = reinterpret_cast<uintptr_t>(range);
        add_variable("the dynamic shared memory", 0);
    }
    return variables[0];
}

void poison_used() {
    for (const variable *each : used) {
        memset(each->data, poison, each->bytes);
    }
    used.clear();
}

void use(variable &one) {
    one.block = sim_time.block;
    one.past.resize(std::max(one.past.size(), one.bytes));
    used.push_back(&one);
    if (&one != variables[0]) {
        sim_count_shared(one.bytes);
    }
}

bool is_unordered(const record &earlier, const record &now) {
    return earlier.round >= sim_time.barrier && earlier.thread != now.thread &&
           (earlier.round == now.round || ((earlier.thread ^ now.thread) & -sim_wave_size) != 0);
}

[[noreturn]] void report_race(const variable &of, size_t offset, const record &earlier,
                              const record &now) {
    suspects.clear();
    const bool is_one_wave = earlier.thread / sim_wave_size == now.thread / sim_wave_size;
    sim_fault("a race in shared memory: thread %d %s byte %zu of %s at %s, and thread %d %s it at "
              "%s, with no %s between",
              earlier.thread, ACCESS_VERBS[earlier.kind], offset, of.name,
              source_line(earlier.code), now.thread, ACCESS_VERBS[now.kind], source_line(now.code),
              is_one_wave ? "__syncwarp or barrier" : "barrier");
}

void check_written(const variable &of, size_t offset, const record &now) {
    const bool is_asked =
        (asked_checks & (ROWCERT_CHECK_SHARED | ROWCERT_CHECK_BY_ZEROS)) == ROWCERT_CHECK_SHARED;
    /* The C library's memcpy writes without telling. */
    if (!is_asked || of.past[offset].write.round >= sim_time.block || of.data[offset] != poison) {
        return;
    }
    char absence[120] = "";
    if (sim_absent.thread >= 0) {
        snprintf(absence, sizeof absence, "; thread %d returned before the barrier at line %d",
                 sim_absent.thread, sim_absent.site.line);
    }
    sim_fault("thread %d %s byte %zu of %s at %s, which no thread has written%s", now.thread,
              ACCESS_VERBS[now.kind], offset, of.name, source_line(now.code), absence);
}

void check_piece(variable &of, size_t offset, const record &now) {
    history &past = of.past[offset];
    const bool follows_write =
        is_unordered(past.write, now) && (now.kind != ATOMIC || past.write.kind != ATOMIC);
    const bool follows_read = is_unordered(past.read, now);
    if (now.kind == WRITE && (follows_write || follows_read)) {
        suspect &kept = suspects.emplace_back();
        kept = {&of, offset, 0, follows_write ? past.write : past.read, now};
        memcpy(&kept.before, of.data + offset, of.grain);
        return;
    }
    if (follows_write || (follows_read && now.kind == ATOMIC)) {
        report_race(of, offset, follows_write ? past.write : past.read, now);
    }
    if (now.kind != WRITE && asked_checks != 0) {
        check_written(of, offset, now);
    }
    if (now.kind != READ) {
        past.write = now;
    } else if (!follows_read) {
        past.read = now;
    }
}

} // namespace

void *sim_dynamic_place() {
    return dynamic_variable()->data;
}

void *sim_shared_place(const char *name, size_t bytes) {
    dynamic_variable();
    return add_variable(name, bytes)->data;
}

void shared_begin_launch(size_t dynamic_bytes) {
    variable *dynamic = dynamic_variable();
    const uint32_t by_zeros = ROWCERT_CHECK_SHARED | ROWCERT_CHECK_BY_ZEROS;
    const int wanted = (asked_checks & by_zeros) == by_zeros ? 0 : sim_poison();
    if (wanted != poison) {
        poison = wanted;
        used = variables;
    }
    dynamic->bytes = dynamic_bytes;
    used.push_back(dynamic);
    poison_used();
    suspects.clear();
}

void shared_begin_thread() {
    static uint64_t block;
    if (block != sim_time.block) {
        block = sim_time.block;
        poison_used();
    }
}

void shared_check(const memory_access &now) {
    const size_t slot = (now.address - shared_range) / SLOT_BYTES;
    variable &of = *variables[std::min(slot, variables.size() - 1)];
    const size_t offset = now.address - reinterpret_cast<uintptr_t>(of.data);
    if (offset > of.bytes || now.bytes > of.bytes - offset) {
        sim_fault("an access out of bounds: thread %d %s %zu bytes from byte %td of %s, which has "
                  "%zu, at %s",
                  running_thread(), ACCESS_VERBS[now.kind], now.bytes, ptrdiff_t(offset), of.name,
                  of.bytes, source_line(now.code));
    }
    if (of.block != sim_time.block) {
        use(of);
    }
    while (((offset | now.bytes) & (of.grain - 1)) != 0) {
        shared_end_turn();
        of.grain /= 2;
        for (size_t i = of.grain; i < of.past.size(); i += 2 * of.grain) {
            of.past[i] = of.past[i - of.grain];
        }
    }
    const record made = {sim_time.round, now.code, running_thread(), now.kind};
    for (size_t done = 0; done < now.bytes; done += of.grain) {
        check_piece(of, offset + done, made);
    }
}

void shared_end_turn() {
    for (const suspect &each : suspects) {
        if (memcmp(&each.before, each.of->data + each.offset, each.of->grain) != 0) {
            report_race(*each.of, each.offset, each.earlier, each.now);
        }
    }
    suspects.clear();
}
