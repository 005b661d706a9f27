#include "harness/base/shape.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MOST_ELEMENTS (UINT64_C(1) << 56)

bool shape_append(shape *form, uint64_t extent, reason *why) {
    if (form->rank == SHAPE_MAX_RANK) {
        return reason_set(why, "the rank is over the limit of %d", SHAPE_MAX_RANK);
    }
    /* An extent of 0 must not hide the size of the others. */
    uint64_t room = MOST_ELEMENTS;
    for (int i = 0; i < form->rank; i++) {
        room /= form->extent[i] > 0 ? form->extent[i] : 1;
    }
    if (extent > room) {
        return reason_set(why, "the shape is too large: it has over 2^56 elements");
    }
    form->extent[form->rank++] = extent;
    return true;
}

bool shape_parse(shape *form, const char *text, reason *why) {
    form->rank = 0;
    const char *rest = text + strspn(text, "([ ");
    while (isdigit((unsigned char)*rest)) {
        char *end;
        if (!shape_append(form, strtoumax(rest, &end, 10), why)) {
            return false;
        }
        rest = end + strspn(end, "L "); /* Python 2 wrote 3L */
        rest += *rest != '\0' && strchr(",xX*", *rest) != NULL;
        rest += strspn(rest, " ");
    }
    if (rest[strspn(rest, ")] ")] != '\0') {
        return reason_set(why, "'%.60s' is not a shape such as 4,128", text);
    }
    return true;
}

uint64_t shape_count(const shape *form) {
    uint64_t count = 1;
    for (int i = 0; i < form->rank; i++) {
        count *= form->extent[i];
    }
    return count;
}

static shape squeeze(const shape *form) {
    shape squeezed = {0};
    for (int i = 0; i < form->rank; i++) {
        if (form->extent[i] != 1) {
            squeezed.extent[squeezed.rank++] = form->extent[i];
        }
    }
    return squeezed;
}

bool shape_matches(const shape *left, const shape *right) {
    const shape first = squeeze(left);
    const shape second = squeeze(right);
    return first.rank == second.rank &&
           memcmp(first.extent, second.extent, sizeof first.extent) == 0;
}

shape_name shape_describe(const shape *form) {
    enum { LONGEST_EXTENT = 32 };
    shape_name name = {"["};
    size_t used = 1;
    int shown = 0;
    for (; shown < form->rank && used + LONGEST_EXTENT < sizeof name.text; shown++) {
        used += (size_t)snprintf(name.text + used, sizeof name.text - used, "%s%" PRIu64,
                                 shown > 0 ? ", " : "", form->extent[shown]);
    }
    (void)snprintf(name.text + used, sizeof name.text - used, shown < form->rank ? ", ...]" : "]");
    return name;
}
