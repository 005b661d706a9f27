/* What CUDA's syntax is turned into, and what only looks like it. */
#include "harness/compile/rewrite.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += *text == '\n';
    }
    return count;
}

/* Without its blanks. The lines must stay where they were. */
static char *rewritten(const char *source) {
    char *text;
    size_t size, length = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_true(rewrite_source(stream, source));
    assert_int_equal(fclose(stream), 0);
    assert_int_equal(count_lines(text), count_lines(source));
    for (size_t i = 0; i <= size; i++) {
        text[length] = text[i];
        length += text[i] != ' ' && text[i] != '\n';
    }
    return text;
}

static void constructs_are_rewritten(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"k<T, v<2>><<<n >> 1,\n f(a, b)>>>(x,\n y);", "k<T,v<2>>(x,y),::sim_start(n>>1,f(a,b));"},
        {"k<< <1, size<v<T>>>> >();", "k(),::sim_start(1,size<v<T>>);"},
        {"__global__ void k(int);", "voidk(int);"},
        {"__global__ __launch_bounds__(N,\n2) void k() { a; }",
         "voidk(){::sim_kernel(::sim_launch_bound(N,2),[=]()mutable{a;});}"},
        {"asm volatile(\"a; b\"\n : \"=f\"(x));", "::sim_inline_assembly();"},
        {"asm volatile(\"\" ::: \"memory\");", "asmvolatile(\"\":::\"memory\");"},
        {"f(\"k<<<1,1>>>()\", '\"', R\"x(__shared__ \")x\", 1'000);",
         "f(\"k<<<1,1>>>()\",'\"',R\"x(__shared__\")x\",1'000);"},
        {"operator<<<T>(a, b);", "operator<<<T>(a,b);"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        char *text = rewritten(pairs[i][0]);
        assert_string_equal(text, pairs[i][1]);
        free(text);
    }
}

static void each_shared_name_is_declared(void **state) {
    (void)state;
    char *text = rewritten("{ static __shared__ pair<a, b> one[N][2],\n two; }");
    assert_non_null(strstr(text, "auto&one="));
    assert_non_null(strstr(text, "auto&two="));
    assert_null(strstr(text, "auto&a="));
    free(text);
}

static void every_beginning_of_a_source_keeps_its_lines(void **state) {
    (void)state;
    static const char source[] =
        "# 1 \"a.cu\"\n__global__ __launch_bounds__(4) void k() {\n"
        "extern __shared__ int a[];\nasm(\"x\");}\nk<<<1,\n'a'>>>(R\"(b)\");";
    for (size_t length = 0; length < sizeof source; length++) {
        char *beginning = strndup(source, length);
        free(rewritten(beginning));
        free(beginning);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constructs_are_rewritten), cmocka_unit_test(each_shared_name_is_declared),
        cmocka_unit_test(every_beginning_of_a_source_keeps_its_lines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
