/* junit.xml: one test for each kernel. A test for each case would make tens of thousands, which
 * CI servers read slowly or not at all, and would show one cause as hundreds of failures. */
#include "harness/base/page.h"
#include "harness/report/document.h"
#include "harness/report/render.h"
#include "harness/report/wording.h"

#include <libxml/tree.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    xmlNode *node;
    json_int_t tests, failures, errors, skipped;
    bool failed; /* memory was short */
} test_suite;

static xmlNode *add_element(test_suite *suite, xmlNode *parent, const char *name) {
    xmlNode *node = xmlNewChild(parent, NULL, BAD_CAST name, NULL);
    suite->failed = suite->failed || !node;
    return node;
}

static void set_attribute(test_suite *suite, xmlNode *node, const char *name, const char *value) {
    char *visible = text_visible(value);
    if (!node || !visible || !xmlSetProp(node, BAD_CAST name, BAD_CAST visible)) {
        suite->failed = true;
    }
    free(visible);
}

static void add_line(test_suite *suite, xmlNode *node, const char *label, const char *text) {
    char *visible = text_visible(text);
    json_t *line = visible ? json_sprintf("%s: %s\n", label, visible) : NULL;
    if (!node || !line || !xmlAddChild(node, xmlNewText(BAD_CAST text_of(line)))) {
        suite->failed = true;
    }
    json_decref(line);
    free(visible);
}

static xmlNode *add_test(test_suite *suite, const json_t *report, const char *group,
                         const char *name) {
    xmlNode *test = add_element(suite, suite->node, "testcase");
    json_t *class_name =
        json_sprintf("rowcert.%s.%s", field_text(json_object_get(report, "run"), "backend"), group);
    suite->failed = suite->failed || !class_name;
    set_attribute(suite, test, "classname", text_of(class_name));
    set_attribute(suite, test, "name", name);
    json_decref(class_name);
    suite->tests++;
    return test;
}

static void add_findings(test_suite *suite, xmlNode *node, const json_t *kernel) {
    sentence message = {0};
    if (field_flag(kernel, "waived")) {
        sentence_add(&message, "", "waived");
    }
    json_t *finding, *line;
    FOR_EACH(finding, kernel, "findings") {
        const char *told = json_object_get(finding, "waived") ? "waived" : "what";
        sentence_add(&message, finding_index == 0 ? ": " : "; ", "%s in %s (%s)",
                     field_text(finding, "cause"),
                     phrase_count(field_count(finding, "cases"), "case").text,
                     field_text(finding, told));
        json_t *lines = wording_finding(finding, "");
        suite->failed = suite->failed || !lines;
        add_line(suite, node, finding_index == 0 ? "finding" : "\nfinding",
                 field_text(finding, "cause"));
        const char *label;
        json_object_foreach(lines, label, line) {
            add_line(suite, node, label, text_of(line));
        }
        json_decref(lines);
    }
    json_t *text = sentence_end(&message);
    suite->failed = suite->failed || !text;
    set_attribute(suite, node, "message", text_of(text));
    json_decref(text);
}

static void add_kernel(test_suite *suite, const json_t *report, const json_t *kernel) {
    xmlNode *test = add_test(suite, report, field_text(kernel, "op"), field_text(kernel, "name"));
    if (field_is(kernel, "verdict", "fail")) {
        bool waived = field_flag(kernel, "waived");
        add_findings(suite, add_element(suite, test, waived ? "skipped" : "failure"), kernel);
        ++*(waived ? &suite->skipped : &suite->failures);
    } else if (!field_is(kernel, "verdict", "pass")) {
        set_attribute(suite, add_element(suite, test, "skipped"), "message",
                      field_text(kernel, "scope"));
        suite->skipped++;
    }
    xmlNode *output = add_element(suite, test, "system-out");
    phrase cells[CELL_COUNT];
    wording_cells(cells, kernel);
    for (size_t i = 0; i < CELL_COUNT; i++) {
        add_line(suite, output, cell_titles[i], cells[i].text);
    }
    add_line(suite, output, "scope", field_text(kernel, "scope"));
    add_line(suite, output, "declares", field_text(kernel, "declares"));
}

static void add_properties(test_suite *suite, const json_t *report) {
    xmlNode *properties = add_element(suite, suite->node, "properties");
    json_t *lines = wording_evidence(report);
    suite->failed = suite->failed || !lines;
    const char *label;
    json_t *line;
    json_object_foreach(lines, label, line) {
        xmlNode *property = add_element(suite, properties, "property");
        set_attribute(suite, property, "name", label);
        set_attribute(suite, property, "value", text_of(line));
    }
    json_decref(lines);
}

/* CI servers show skipped tests as success, so a run without a verdict gets an error of its own. */
static void add_run(test_suite *suite, const json_t *report) {
    if (report_status(report) == STATUS_NO_VERDICT) {
        xmlNode *error =
            add_element(suite, add_test(suite, report, "run", "has a verdict"), "error");
        set_attribute(suite, error, "message", field_text(report, "statement"));
        suite->errors++;
    }
    xmlNode *output = add_element(suite, suite->node, "system-out");
    add_line(suite, output, wording_headline(report), field_text(report, "statement"));
    json_t *waiver;
    FOR_EACH(waiver, report, "waivers") {
        json_t *line = wording_waiver(waiver);
        suite->failed = suite->failed || !line;
        add_line(suite, output, "waiver", text_of(line));
        json_decref(line);
    }
}

static void set_totals(test_suite *suite, xmlNode *node, const json_t *report) {
    json_int_t milliseconds =
        llround(fmin(1e3 * field_figure(json_object_get(report, "times"), "seconds"), 1e15));
    set_attribute(suite, node, "name", "rowcert");
    set_attribute(suite, node, "tests", phrase_format("%lld", suite->tests).text);
    set_attribute(suite, node, "failures", phrase_format("%lld", suite->failures).text);
    set_attribute(suite, node, "errors", phrase_format("%lld", suite->errors).text);
    set_attribute(suite, node, "time",
                  phrase_format("%lld.%03lld", milliseconds / 1000, milliseconds % 1000).text);
}

bool render_junit(FILE *stream, const json_t *report) {
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *root = document ? xmlNewDocNode(document, NULL, BAD_CAST "testsuites", NULL) : NULL;
    if (!root) {
        xmlFreeDoc(document);
        return false;
    }
    xmlDocSetRootElement(document, root);
    test_suite suite = {0};
    suite.node = add_element(&suite, root, "testsuite");
    add_properties(&suite, report);
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        add_kernel(&suite, report, kernel);
    }
    add_run(&suite, report);
    set_totals(&suite, root, report);
    set_totals(&suite, suite.node, report);
    set_attribute(&suite, suite.node, "skipped", phrase_format("%lld", suite.skipped).text);
    xmlChar *bytes = NULL;
    int size = 0;
    xmlDocDumpFormatMemoryEnc(document, &bytes, &size, "UTF-8", 1);
    xmlFreeDoc(document);
    if (!bytes) {
        return false;
    }
    fwrite(bytes, 1, (size_t)size, stream);
    xmlFree(bytes);
    return !suite.failed;
}
