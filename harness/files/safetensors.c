#include "harness/files/safetensors.h"

#include "harness/base/atomic.h"
#include "harness/base/stored.h"
#include "harness/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define METADATA "__metadata__"

/* A type that is not known has no size, and cannot be read. */
static element_type element_named(const char *name) {
    for (format_id format = 0; format < FORMAT_COUNT; format++) {
        if (strcmp(name, dtypes[format].safetensors_name) == 0) {
            return element_of_format(format);
        }
    }
    static const char *const widths[] = {"8", "16", "32", "64", NULL};
    const int width = name[0] == 'I' || name[0] == 'U' ? text_find(widths, name + 1) : -1;
    if (width >= 0) {
        return element_of_integer(name[0] == 'I', 1U << width);
    }
    if (strcmp(name, dtypes[FORMAT_BOOL].safetensors_name) == 0) {
        return element_of_integer(false, 1);
    }
    element_type other = {.kind = ELEMENT_UNSUPPORTED};
    (void)snprintf(other.name, sizeof other.name, "%s", name);
    return other;
}

typedef struct {
    uint64_t begin, end;
} byte_range;

static bool read_entry(stored_tensor *found, byte_range *range, json_t *entry, reason *why) {
    const char *type;
    json_t *extents;
    json_int_t begin;
    json_int_t end;
    json_error_t error;
    if (json_unpack_ex(entry, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &extents,
                       "data_offsets", &begin, &end) != 0) {
        return reason_set(why, "its entry in the header is malformed: %s", error.text);
    }
    if (!json_is_array(extents) || begin < 0 || end < begin) {
        return reason_set(why, "its shape or its data_offsets are malformed");
    }
    found->form.rank = 0;
    for (size_t i = 0; i < json_array_size(extents); i++) {
        const json_t *extent = json_array_get(extents, i);
        if (!json_is_integer(extent) || json_integer_value(extent) < 0) {
            return reason_set(why, "its shape holds something other than sizes");
        }
        if (!shape_append(&found->form, (uint64_t)json_integer_value(extent), why)) {
            return false;
        }
    }
    found->type = element_named(type);
    *range = (byte_range){(uint64_t)begin, (uint64_t)end};
    const uint64_t needed = shape_count(&found->form) * found->type.bytes;
    if (found->type.kind != ELEMENT_UNSUPPORTED && needed != range->end - range->begin) {
        return reason_set(why, "%s %s takes %" PRIu64 " bytes, but its data_offsets span %" PRIu64,
                          found->type.name, shape_describe(&found->form).text, needed,
                          range->end - range->begin);
    }
    return true;
}

static int compare_ranges(const void *left, const void *right) {
    const byte_range *first = left;
    const byte_range *second = right;
    if (first->begin != second->begin) {
        return first->begin < second->begin ? -1 : 1;
    }
    return (first->end > second->end) - (first->end < second->end);
}

static bool check_entries(byte_range *ranges, json_t *entries, uint64_t data_size, reason *why) {
    size_t count = 0;
    const char *name;
    json_t *entry;
    json_object_foreach(entries, name, entry) {
        stored_tensor unused;
        if (strcmp(name, METADATA) != 0 && !read_entry(&unused, &ranges[count++], entry, why)) {
            return reason_set(why, "tensor '%.80s': %s", name, why->text);
        }
    }
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].begin != end) {
            return reason_set(why, "its tensors %s at byte %" PRIu64 " of the data",
                              ranges[i].begin < end ? "overlap" : "leave a gap", end);
        }
        end = ranges[i].end;
    }
    return end == data_size ||
           reason_set(why, "it is %s: its tensors take %" PRIu64 " bytes, and it holds %" PRIu64,
                      end > data_size ? "cut short" : "too long", end, data_size);
}

static json_t *read_header(FILE *file, size_t length, reason *why) {
    char *text = malloc(length + 1);
    json_t *entries = NULL;
    if (text != NULL ? file_read_at(text, file, sizeof(uint64_t), length, why)
                     : reason_no_memory(why)) {
        json_error_t error;
        errno = 0;
        entries = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
        if (!json_is_object(entries)) {
            reason_write(why, "its header cannot be read as a JSON object: %s",
                         entries == NULL ? stored_error(&error) : "it is a list");
            json_decref(entries);
            entries = NULL;
        }
    }
    free(text);
    return entries;
}

bool safetensors_open(safetensors_header *header, FILE *file, uint64_t file_size, reason *why) {
    *header = (safetensors_header){0};
    uint64_t length;
    if (!file_read_at(&length, file, 0, sizeof length, why)) {
        return false;
    }
    if (length > SAFETENSORS_MAX_HEADER) {
        return reason_set(why, "its safetensors header claims %" PRIu64 " bytes; the limit is %d",
                          length, SAFETENSORS_MAX_HEADER);
    }
    header->data_offset = sizeof length + length;
    if (header->data_offset > file_size) {
        return reason_set(why, "it is cut short within its header");
    }
    header->entries = read_header(file, length, why);
    if (header->entries == NULL) {
        return false;
    }
    byte_range *ranges = calloc(json_object_size(header->entries) + 1, sizeof *ranges);
    const bool valid = ranges != NULL ? check_entries(ranges, header->entries,
                                                      file_size - header->data_offset, why)
                                      : reason_no_memory(why);
    free(ranges);
    return valid;
}

bool safetensors_has(const safetensors_header *header, const char *name) {
    return strcmp(name, METADATA) != 0 && json_object_get(header->entries, name) != NULL;
}

bool safetensors_find(stored_tensor *found, const safetensors_header *header, const char *name,
                      reason *why) {
    if (!safetensors_has(header, name)) {
        char others[200] = "";
        const char *other;
        json_t *entry;
        json_object_foreach(header->entries, other, entry) {
            if (strcmp(other, METADATA) != 0) {
                (void)text_append(others, sizeof others, "%s'%s'", others[0] ? ", " : "", other);
            }
        }
        return reason_set(why, "it has no tensor '%.80s'; it has %s", name,
                          others[0] ? others : "none");
    }
    byte_range range;
    if (!read_entry(found, &range, json_object_get(header->entries, name), why)) {
        return false;
    }
    found->offset = header->data_offset + range.begin;
    return true;
}

const char *safetensors_metadata(const safetensors_header *header, const char *key) {
    return json_string_value(json_object_get(json_object_get(header->entries, METADATA), key));
}

static bool add_entry(json_t *header, uint64_t *offset, const safetensors_entry *entry) {
    json_t *extents = json_array();
    bool made = true;
    for (int i = 0; made && i < entry->form.rank; i++) {
        made = list_add(extents, count_to_json(entry->form.extent[i]));
    }
    const json_int_t begin = (json_int_t)*offset;
    *offset += array_bytes(entry->values);
    return field_put(header, entry->name,
                     json_pack("{s:s, s:o, s:[II]}", "dtype",
                               dtypes[entry->values.format].safetensors_name, "shape",
                               kept_if(made, extents), "data_offsets", begin, (json_int_t)*offset));
}

/* The widest elements go first and the header is padded to eight bytes, so that every tensor of a
 * mapped file is aligned. */
#define FOR_WIDEST_FIRST(entry, entries, count)                                                    \
    for (unsigned bytes = sizeof(uint64_t); bytes > 0; bytes /= 2)                                 \
        for (const safetensors_entry *(entry) = (entries); (entry) < (entries) + (count);          \
             (entry)++)                                                                            \
            if (dtypes[(entry)->values.format].bytes == bytes)

bool safetensors_write(const char *path, const safetensors_entry *entries, size_t count,
                       json_t *metadata, reason *why) {
    json_t *header = json_pack("{s:o}", METADATA, metadata);
    bool made = header != NULL;
    uint64_t offset = 0;
    FOR_WIDEST_FIRST(entry, entries, count) {
        made = made && add_entry(header, &offset, entry);
    }
    char *text = made ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    atomic_file file = {0};
    made = text != NULL ? atomic_open(&file, path, why) : reason_no_memory(why);
    if (made) { /* the commit reports the stream's errors */
        const uint64_t length = (strlen(text) + 7) / 8 * 8;
        (void)fwrite(&length, sizeof length, 1, file.stream);
        (void)fprintf(file.stream, "%-*s", (int)length, text);
        FOR_WIDEST_FIRST(entry, entries, count) {
            (void)fwrite(entry->values.data, 1, array_bytes(entry->values), file.stream);
        }
        made = atomic_commit(&file, why);
    }
    atomic_discard(&file);
    free(text);
    return made;
}
