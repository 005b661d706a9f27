#include "harness/base/reason.h"

#include <stdarg.h>
#include <stdio.h>

void reason_write(reason *why, const char *format, ...) {
    reason written; /* an argument may be why->text itself */
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(written.text, sizeof written.text, format, arguments) < 0) {
        written = (reason){"the message could not be formatted"};
    }
    va_end(arguments);
    *why = written;
}
