// Polynomials in several variables, at a few vectors of points at a time.
//
// A polynomial of order p has the monomials of degree below p. It is stored as the polynomials, of
// orders p, p - 1, ..., 1 in the other variables, that multiply the powers of its first variable. A
// lower order is read by skipping the ends of those.
#pragma once

#include "summation.hpp"
#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Vectors that go through a polynomial together, to share the cost of its loops.
constexpr int kBatch = kLanes == 8 ? 8 : 4;

// Some vectors, with arithmetic on all of them.
template <int Count>
struct Batch {
  Vector v[Count];

  KDEFAST_INLINE static Batch make(auto element) {
    Batch batch;
#pragma GCC unroll 8
    for (int i = 0; i < Count; ++i) batch.v[i] = element(i);
    return batch;
  }

  KDEFAST_INLINE static Batch of(double value) {
    return make([&](int) { return broadcast(value); });
  }
  KDEFAST_INLINE Batch times(const Vector* x) const {
    return make([&](int i) { return v[i] * x[i]; });
  }

  KDEFAST_INLINE Batch times_plus(const Vector* x, const Batch& other) const {
    return make([&](int i) { return v[i] * x[i] + other.v[i]; });
  }

  KDEFAST_INLINE void add_dot(const Vector* x, Vector& sum) const {
    Vector even = sum + v[0] * x[0], odd = v[1] * x[1];
#pragma GCC unroll 8
    for (int i = 2; i < Count; i += 2) even += v[i] * x[i], odd += v[i + 1] * x[i + 1];
    sum = even + odd;
  }
};

// In every function, variable j is at x[j * kBatch + i], for the vectors i of a batch.
struct Polynomials {
  const ExpansionsView& view;
  Index variables;

  KDEFAST_INLINE Index terms(int order) const { return view.term_count(variables, order); }

  // Sums the terms of degree below `order` of a polynomial that is stored to `stored_order`.
  template <int Count>
  Batch<Count> evaluate(const double* c, int stored_order, int order, const Vector* x) const {
    if (variables == 1) return in_one<Count>(c, order, x);
    if (variables == 2) return in_two<Count>(c, stored_order, order, x);
    return in_many<Count>(c, stored_order, order, x, variables);
  }

  // Adds `weights * factors[degree] * x^alpha`, summed over a batch of points, to each term's sum.
  // There are kBatch factors per degree, unless the first serve for every degree.
  template <bool PerDegree>
  void accumulate(Vector* sums, int order, const Vector* weights, const Vector* factors,
                  const Vector* x) const {
    Batch<kBatch> powers[kMostOrders];  // Of the last variable.
    powers[0] = Batch<kBatch>::of(1);
    for (int k = 1; k < order; ++k) powers[k] = powers[k - 1].times(x + (variables - 1) * kBatch);
    const auto start = powers[0].times(weights);
    add_terms<PerDegree>(sums, order, PerDegree ? start : start.times(factors), factors, x,
                         variables, powers);
  }

  void divide_by_factorials(double* c, int order) const { divide(c, order, variables, 1); }

 private:
  template <int Count>
  KDEFAST_INLINE static Batch<Count> in_one(const double* c, int order, const Vector* x) {
    auto sum = Batch<Count>::of(c[order - 1]);
    for (int k = order - 2; k >= 0; --k) sum = sum.times_plus(x, Batch<Count>::of(c[k]));
    return sum;
  }

  template <int Count>
  KDEFAST_INLINE static Batch<Count> in_two(const double* c, int stored, int order,
                                            const Vector* x) {
    const auto last = Batch<Count>::make([&](int i) { return x[kBatch + i]; });
    c += (order - 1) * stored - (order - 1) * (order - 2) / 2;
    auto sum = Batch<Count>::of(*c);
    for (int k = order - 2; k >= 0; --k) {
      sum = sum.times_plus(x, in_one<Count>(c -= stored - k, order - k, last.v));
    }
    return sum;
  }

  template <int Count>
  Batch<Count> in_many(const double* c, int stored, int order, const Vector* x, Index left) const {
    c += view.term_count(left, stored) - view.term_count(left, stored - order + 1);
    auto sum = Batch<Count>::of(*c);
    for (int k = order - 2; k >= 0; --k) {
      c -= view.term_count(left - 1, stored - k);
      if (left == 3) {
        sum = sum.times_plus(x, in_two<Count>(c, stored - k, order - k, x + kBatch));
      } else {
        sum = sum.times_plus(x, in_many<Count>(c, stored - k, order - k, x + kBatch, left - 1));
      }
    }
    return sum;
  }

  // Returns the end of the sums.
  template <bool PerDegree>
  static Vector* add_terms(Vector* __restrict sums, int order, const Batch<kBatch>& start,
                           const Vector* factors, const Vector* x, Index left,
                           const Batch<kBatch>* powers) {
    Batch<kBatch> monomial = start;
    const auto add_powers = [&]() __attribute__((always_inline)) {
      for (int k = 0; k < order; ++k) {
        (PerDegree ? monomial.times(factors + k * kBatch) : monomial).add_dot(powers[k].v, *sums++);
      }
    };
    if (left == 1) return add_powers(), sums;
    for (; order > 0; --order, factors += PerDegree * kBatch, monomial = monomial.times(x)) {
      if (left == 2 || order == 1) {
        add_powers();
      } else {
        sums = add_terms<PerDegree>(sums, order, Batch<kBatch>(monomial), factors, x + kBatch,
                                    left - 1, powers);
      }
    }
    return sums;
  }

  static double* divide(double* c, int order, Index left, double divisor) {
    if (left == 0 || order == 1) return *c /= divisor, c + 1;
    for (int k = 0; k < order; divisor *= ++k) c = divide(c, order - k, left - 1, divisor);
    return c;
  }
};

}  // namespace kdefast::KDEFAST_LEVEL
