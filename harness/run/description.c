#include "harness/run/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This, then strings with their NULs: the back end, the compiler, and five for each kernel. */
typedef struct {
    rowcert_device_info device;
    uint64_t kernel_count;
    uint64_t can_schedule;
} heading;

static void write_text(FILE *stream, const char *text) {
    fprintf(stream, "%s%c", text != NULL ? text : "", '\0');
}

bool description_write(char **bytes, size_t *size, const rowcert_plugin *plugin,
                       const rowcert_device *device, const rowcert_device_info *info) {
    FILE *stream = open_memstream(bytes, size);
    if (stream == NULL) {
        return false;
    }
    const heading head = {*info, plugin->kernel_count, device != NULL && device->schedule != NULL};
    fwrite(&head, sizeof head, 1, stream);
    write_text(stream, plugin->backend);
    write_text(stream, plugin->compiler);
    for (size_t i = 0; i < plugin->kernel_count; i++) {
        write_text(stream, plugin->kernels[i].name);
        write_text(stream, plugin->kernels[i].op);
        write_text(stream, plugin->kernels[i].dtype);
        write_text(stream, plugin->kernels[i].declares);
        write_text(stream, plugin->kernels[i].scratch_bytes != NULL ? "scratch" : NULL);
    }
    const bool written = !ferror(stream);
    return fclose(stream) == 0 && written;
}

/* Past the end, every string is empty. */
static const char *read_text(const char **cursor, const char *end) {
    const char *text = *cursor;
    const char *stop = memchr(text, '\0', (size_t)(end - text));
    *cursor = stop != NULL ? stop + 1 : end;
    return stop != NULL ? text : "";
}

static bool read_kernel(target_description *described, const char **cursor, const char *end,
                        reason *why) {
    const char *name = read_text(cursor, end);
    const char *op_name = read_text(cursor, end);
    const char *dtype_name = read_text(cursor, end);
    const char *declares = read_text(cursor, end);
    const bool has_scratch = read_text(cursor, end)[0] != '\0';
    const operation *op = operation_find(op_name);
    format_id format;
    if (op == NULL) {
        return reason_set(why, "kernel '%s' has the unknown op '%s'", name, op_name);
    }
    if (!dtype_find(&format, dtype_name)) {
        return reason_set(why, "kernel '%s' has the unknown dtype '%s'", name, dtype_name);
    }
    for (size_t i = 0; i < described->kernel_count; i++) {
        if (strcmp(described->kernels[i].name, name) == 0) {
            return reason_set(why, "two kernels are named '%s'", name);
        }
    }
    contract claim = contract_default(op, format);
    if (!contract_parse(&claim, declares, why)) {
        return reason_set(why, "in what kernel '%s' declares, %s", name, why->text);
    }
    char *copy = strdup(name);
    if (copy == NULL) {
        return reason_no_memory(why);
    }
    described->kernels[described->kernel_count++] = (target_kernel){copy, claim, has_scratch};
    return true;
}

bool description_read(target_description *described, const char *bytes, size_t size, reason *why) {
    heading head;
    if (size < sizeof head) {
        return reason_set(why, "its description was cut short");
    }
    memcpy(&head, bytes, sizeof head);
    const char *cursor = bytes + sizeof head;
    const char *end = bytes + size;
    described->kernel_count = 0;
    described->device = head.device;
    described->can_schedule = head.can_schedule != 0;
    described->backend = strdup(read_text(&cursor, end));
    described->compiler = strdup(read_text(&cursor, end));
    described->kernels = calloc(head.kernel_count, sizeof *described->kernels);
    if (described->backend == NULL || described->compiler == NULL || described->kernels == NULL) {
        return reason_no_memory(why);
    }
    bool valid = true;
    while (valid && described->kernel_count < head.kernel_count) {
        valid = read_kernel(described, &cursor, end, why);
    }
    return valid;
}

size_t description_sibling(const target_description *described, size_t kernel,
                           const selection *chosen) {
    const target_kernel *own = &described->kernels[kernel];
    size_t sibling = kernel, best = 0;
    for (size_t i = 0; i < described->kernel_count; i++) {
        const target_kernel *other = &described->kernels[i];
        const signature *kind = &other->claim.kind;
        size_t alike = 0;
        while (own->name[alike] != '\0' && own->name[alike] == other->name[alike]) {
            alike++;
        }
        if (kind->op == own->claim.kind.op && kind->format != own->claim.kind.format &&
            alike + 1 > best && (chosen == NULL || selection_takes(chosen, other->name, kind))) {
            sibling = i;
            best = alike + 1;
        }
    }
    return sibling;
}

void description_free(target_description *described) {
    for (size_t i = 0; i < described->kernel_count; i++) {
        free(described->kernels[i].name);
    }
    free(described->kernels);
    free(described->backend);
    free(described->compiler);
    free(described->path);
    *described = (target_description){0};
}
