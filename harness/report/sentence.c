#include "harness/report/sentence.h"

#include "harness/base/fields.h"
#include "harness/base/text.h"

#include <stdarg.h>

phrase phrase_format(const char *format, ...) {
    phrase made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

phrase phrase_ulp(double ulp) {
    if (ulp >= FIGURE_UNBOUNDED) {
        return phrase_format("inf");
    }
    if (ulp >= 1e5) {
        return phrase_format("%.1e", ulp);
    }
    return phrase_format("%.*f", ulp >= 1000 ? 0 : ulp >= 100 ? 1 : ulp >= 10 ? 2 : 3, ulp);
}

phrase phrase_number(json_int_t number) {
    phrase made = {""};
    text_append_grouped(made.text, sizeof made.text, (uint64_t)number);
    return made;
}

phrase phrase_count(json_int_t count, const char *noun) {
    return phrase_format("%lld %s%s", count, noun, count == 1 ? "" : "s");
}

void sentence_add(sentence *words, const char *joint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *clause = json_vsprintf(format, arguments);
    va_end(arguments);
    const char *before = text_of(words->text);
    json_t *longer = json_sprintf("%s%s%s", before, *before ? joint : "", text_of(clause));
    words->failed = words->failed || !clause || !longer;
    json_decref(clause);
    json_decref(words->text);
    words->text = longer;
}

void sentence_add_counts(sentence *words, const json_t *counts) {
    const char *joint = "";
    const char *name;
    json_t *count;
    json_object_foreach((json_t *)counts, name, count) {
        sentence_add(words, joint, "%s: %lld", name, json_integer_value(count));
        joint = ", ";
    }
}

json_t *sentence_end(sentence *words) {
    json_t *text = kept_if(!words->failed, words->text ? words->text : json_string(""));
    *words = (sentence){0};
    return text;
}
