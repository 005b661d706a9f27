/* float4 and its kin, with CUDA's alignments and HIP's arithmetic. */
#pragma once

#include <type_traits>

template <typename T, int COUNT> struct sim_vector;

template <typename T> struct sim_vector<T, 1> { T x; };
template <typename T> struct alignas(2 * sizeof(T)) sim_vector<T, 2> { T x, y; };
template <typename T> struct sim_vector<T, 3> { T x, y, z; };
template <typename T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) sim_vector<T, 4> {
    T x, y, z, w;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators. */
#define SIM_VECTORS(name, T)                                                                       \
    using name##1 = sim_vector<T, 1>;                                                              \
    using name##2 = sim_vector<T, 2>;                                                              \
    using name##3 = sim_vector<T, 3>;                                                              \
    using name##4 = sim_vector<T, 4>;                                                              \
    constexpr name##1 make_##name##1(T x) {                                                        \
        return {x};                                                                                \
    }                                                                                              \
    constexpr name##2 make_##name##2(T x, T y) {                                                   \
        return {x, y};                                                                             \
    }                                                                                              \
    constexpr name##3 make_##name##3(T x, T y, T z) {                                              \
        return {x, y, z};                                                                          \
    }                                                                                              \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) {                                         \
        return {x, y, z, w};                                                                       \
    }
SIM_VECTORS(char, signed char)
SIM_VECTORS(uchar, unsigned char)
SIM_VECTORS(short, short)
SIM_VECTORS(ushort, unsigned short)
SIM_VECTORS(int, int)
SIM_VECTORS(uint, unsigned)
SIM_VECTORS(long, long)
SIM_VECTORS(ulong, unsigned long)
SIM_VECTORS(longlong, long long)
SIM_VECTORS(ulonglong, unsigned long long)
SIM_VECTORS(float, float)
SIM_VECTORS(double, double)
#undef SIM_VECTORS

template <typename T, int COUNT, typename Join>
inline sim_vector<T, COUNT> sim_each(sim_vector<T, COUNT> a, sim_vector<T, COUNT> b, Join join) {
    a.x = join(a.x, b.x);
    if constexpr (COUNT > 1) {
        a.y = join(a.y, b.y);
    }
    if constexpr (COUNT > 2) {
        a.z = join(a.z, b.z);
    }
    if constexpr (COUNT > 3) {
        a.w = join(a.w, b.w);
    }
    return a;
}

/* As templates, these give way to the operators that CUDA programs define for themselves. */
#define SIM_OPERATOR(op)                                                                           \
    template <typename T, int COUNT>                                                               \
    inline auto operator op(sim_vector<T, COUNT> a, sim_vector<T, COUNT> b) {                      \
        return sim_each(a, b, [](T p, T q) { return p op q; });                                    \
    }                                                                                              \
    template <typename T, int COUNT>                                                               \
    inline auto operator op(sim_vector<T, COUNT> a, std::common_type_t<T> b) {                     \
        return sim_each(a, a, [=](T p, T /*unused*/) { return p op b; });                          \
    }                                                                                              \
    template <typename T, int COUNT>                                                               \
    inline auto operator op(std::common_type_t<T> a, sim_vector<T, COUNT> b) {                     \
        return sim_each(b, b, [=](T p, T /*unused*/) { return a op p; });                          \
    }                                                                                              \
    template <typename T, int COUNT, typename Other>                                               \
    inline auto &operator op##=(sim_vector<T, COUNT> &a, Other b) {                                \
        return a = a op b;                                                                         \
    }
SIM_OPERATOR(+)
SIM_OPERATOR(-)
SIM_OPERATOR(*)
SIM_OPERATOR(/)
#undef SIM_OPERATOR
/* NOLINTEND(bugprone-macro-parentheses) */
