// Polynomials in several variables, at a few vectors of points at a time.
//
// A polynomial of order p has the monomials of degree below p. They are stored as a tree in
// depth-first order: 1, then x_0 times a polynomial in x_0, x_1, ..., then x_1 times one in x_1,
// ... A lower order is read by skipping the ends of the branches.
#pragma once

#include "summation.hpp"
#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Vectors that go through the tree together, to share the cost of walking it.
constexpr int kBatch = 4;

struct Polynomials {
  const ExpansionsView& view;
  Index variables;

  KDEFAST_INLINE Index terms(int order, Index first_variable = 0) const {
    return view.term_count(variables - first_variable, order);
  }

  // Sums the terms of degree below `order` of a polynomial that is stored to `stored_order`.
  // Variable j is in x[j * kBatch + v], for v below Count.
  template <int Count>
  void evaluate(const double* c, int stored_order, int order, const Vector* x, Vector* out,
                Index first = 0) const {
    Vector sum[Count];
    // The branch of the last variable is a plain Horner scheme.
    const Index last = variables - 1;
    const double* chain = c + terms(stored_order, first) - stored_order;
    for (int v = 0; v < Count; ++v) sum[v] = broadcast(order > 1 ? chain[order - 1] : c[0]);
    for (int degree = order - 2; degree >= 0; --degree) {
      const double coefficient = degree ? chain[degree] : c[0];
      for (int v = 0; v < Count; ++v) sum[v] = sum[v] * x[last * kBatch + v] + coefficient;
    }
    ++c;
    for (Index j = first; order > 1 && j < last; c += terms(stored_order - 1, j++)) {
      if (order == 2) {
        for (int v = 0; v < Count; ++v) sum[v] += x[j * kBatch + v] * c[0];
        continue;
      }
      Vector branch[Count];
      evaluate<Count>(c, stored_order - 1, order - 1, x, branch, j);
      for (int v = 0; v < Count; ++v) sum[v] += x[j * kBatch + v] * branch[v];
    }
    for (int v = 0; v < Count; ++v) out[v] = sum[v];
  }

  // Adds `start * factors[degree] * x^alpha` to each term's sum, for kBatch vectors of points, and
  // returns the end of the sums. `factors` has kBatch vectors for each degree.
  Vector* accumulate(Vector* sums, int order, const Vector* start, const Vector* factors,
                     const Vector* x, Index first = 0) const {
    Vector monomial[kBatch];
    for (int v = 0; v < kBatch; ++v) monomial[v] = start[v];
    const auto add = [](Vector& sum, const Vector* a, const Vector* b) {
      sum += (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]);
    };
    for (const Index last = variables - 1;; first = last) {
      add(*sums++, monomial, factors);
      if (--order == 0) return sums;
      factors += kBatch;
      Vector next[kBatch];
      for (int v = 0; order == 1 && v < kBatch; ++v) next[v] = monomial[v] * factors[v];
      for (Index j = first; j < last; ++j) {
        if (order == 1) {
          add(*sums++, next, x + j * kBatch);
          continue;
        }
        for (int v = 0; v < kBatch; ++v) next[v] = monomial[v] * x[j * kBatch + v];
        sums = accumulate(sums, order, next, factors, x, j);
      }
      for (int v = 0; v < kBatch; ++v) monomial[v] *= x[last * kBatch + v];
    }
  }

  // Divides each term by alpha!, and returns the end of the terms.
  double* divide_by_factorials(double* c, int order, Index first = 0, int repeats = 0,
                               double divisor = 1) const {
    *c++ /= divisor;
    for (Index j = first; order > 1 && j < variables; ++j) {
      const int power = j == first ? repeats + 1 : 1;
      c = divide_by_factorials(c, order - 1, j, power, divisor * power);
    }
    return c;
  }
};

}  // namespace kdefast::KDEFAST_LEVEL
