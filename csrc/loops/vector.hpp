// Vectors of doubles at this level's width, on the compiler's vector extensions.
//
// Everything under loops/ is compiled once per level, inside namespace KDEFAST_LEVEL. It uses no
// template or inline function of the standard library: the linker keeps one copy of those for all
// levels, and it may be the one with the widest instructions.
#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "points.hpp"

namespace kdefast::KDEFAST_LEVEL {

#if defined(__AVX512F__)
constexpr int kLanes = 8;
#define KDEFAST_X86(operation) _mm512_maskz_##operation##_pd
#define KDEFAST_ALL_LANES 0xff,
#elif defined(__AVX2__)
constexpr int kLanes = 4;
#define KDEFAST_X86(operation) _mm256_##operation##_pd
#define KDEFAST_ALL_LANES
#elif defined(__x86_64__)
constexpr int kLanes = 2;
#define KDEFAST_X86(operation) _mm_##operation##_pd
#define KDEFAST_ALL_LANES
#else
constexpr int kLanes = 2;
#endif

template <int Lanes>
struct VectorType {
  typedef double Type __attribute__((vector_size(8 * Lanes)));
  typedef double Unaligned __attribute__((vector_size(8 * Lanes), aligned(8)));
};

template <int Lanes>
using VectorOf = typename VectorType<Lanes>::Type;
using Vector = VectorOf<kLanes>;
typedef std::uint64_t Bits __attribute__((vector_size(8 * kLanes)));

constexpr double kInfinity = __builtin_inf();
constexpr double kNaN = __builtin_nan("");

template <int Lanes = kLanes>
KDEFAST_INLINE VectorOf<Lanes> load(const double* from) {
  return *reinterpret_cast<const typename VectorType<Lanes>::Unaligned*>(from);
}

template <class V>
KDEFAST_INLINE void store(double* to, V values) {
  *reinterpret_cast<typename VectorType<sizeof(V) / 8>::Unaligned*>(to) = values;
}

KDEFAST_INLINE Vector broadcast(double value) { return value - Vector{}; }

template <class T>
KDEFAST_INLINE constexpr T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
KDEFAST_INLINE constexpr T max(T a, T b) {
  return a > b ? a : b;
}

#ifdef KDEFAST_X86
KDEFAST_INLINE Vector min(Vector a, Vector b) { return KDEFAST_X86(min)(KDEFAST_ALL_LANES a, b); }
KDEFAST_INLINE Vector max(Vector a, Vector b) { return KDEFAST_X86(max)(KDEFAST_ALL_LANES a, b); }
KDEFAST_INLINE Vector sqrt(Vector a) { return KDEFAST_X86(sqrt)(KDEFAST_ALL_LANES a); }
#else
KDEFAST_INLINE Vector sqrt(Vector a) { return Vector{__builtin_sqrt(a[0]), __builtin_sqrt(a[1])}; }
#endif

// One bit for each lane where a <= b.
KDEFAST_INLINE std::uint64_t lanes_at_most(Vector a, Vector b) {
#if defined(__AVX512F__)
  return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
#elif defined(KDEFAST_X86)
  return KDEFAST_X86(movemask)(reinterpret_cast<Vector>(a <= b));
#else
  return (a[0] <= b[0]) | (a[1] <= b[1]) << 1;
#endif
}

// Zeroes the lanes whose bit is not set.
KDEFAST_INLINE Vector keep_lanes(Vector values, std::uint64_t lanes) {
  Bits own_bit;
  for (int lane = 0; lane < kLanes; ++lane) own_bit[lane] = 1u << lane;
  return (own_bit & lanes) != 0 ? values : Vector{};
}

// Combines the lanes pairwise.
template <class V, class Combine>
KDEFAST_INLINE double reduce(V v, Combine combine) {
  if constexpr (sizeof(V) == 64) {
    return reduce(combine(__builtin_shufflevector(v, v, 0, 1, 2, 3),
                          __builtin_shufflevector(v, v, 4, 5, 6, 7)),
                  combine);
  } else if constexpr (sizeof(V) == 32) {
    return reduce(combine(__builtin_shufflevector(v, v, 0, 1), __builtin_shufflevector(v, v, 2, 3)),
                  combine);
  } else {
    return combine(v[0], v[1]);
  }
}

template <class V>
KDEFAST_INLINE double sum_lanes(V v) {
  return reduce(v, [](auto a, auto b) { return a + b; });
}

KDEFAST_INLINE double least_lane(Vector v) {
  return reduce(v, [](auto a, auto b) { return min(a, b); });
}

// The polynomial with these coefficients, the highest degree first.
template <int Count>
KDEFAST_INLINE Vector horner(const double (&coefficients)[Count], Vector x) {
  Vector value = broadcast(coefficients[0]);
#pragma GCC unroll 16
  for (int i = 1; i < Count; ++i) value = value * x + coefficients[i];
  return value;
}

KDEFAST_INLINE constexpr Index whole_vectors(Index count) {
  return (count + kLanes - 1) / kLanes * kLanes;
}

// Calls body(Constant<value>{}) for the one of `Values` that equals `value`, if there is one.
template <int Value>
struct Constant {
  static constexpr int value = Value;
};

template <int... Values, class Body>
KDEFAST_INLINE bool with_constant(Index value, Body body) {
  return ((value == Values && (body(Constant<Values>{}), true)) || ...);
}

}  // namespace kdefast::KDEFAST_LEVEL
