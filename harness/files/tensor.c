#include "harness/files/tensor.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read in the host's order");

element_type element_of_format(format_id format) {
    element_type type = {.kind = ELEMENT_FORMAT, .bytes = dtypes[format].bytes, .format = format};
    (void)snprintf(type.name, sizeof type.name, "%s", dtypes[format].name);
    return type;
}

element_type element_of_integer(bool is_signed, unsigned bytes) {
    element_type type = {.kind = is_signed ? ELEMENT_SIGNED : ELEMENT_UNSIGNED, .bytes = bytes};
    (void)snprintf(type.name, sizeof type.name, "%sint%u", is_signed ? "" : "u", 8 * bytes);
    return type;
}

bool file_read_at(void *bytes, FILE *file, uint64_t offset, size_t size, reason *why) {
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(fileno(file), (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0) {
            return reason_set(why, "%s", got == 0 ? "it is cut short" : strerror(errno));
        }
        done += (size_t)got;
    }
    return true;
}
