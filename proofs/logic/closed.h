/* Closed, a theory's symbols are opaque and the same facts are given, which keeps multiplication,
 * division and exp away from the provers. The gate checks that each fact is proved where open. */
#undef IS
#undef READS
#undef FACT
#define IS(...)
#define READS(...) reads __VA_ARGS__
#define FACT admit lemma
