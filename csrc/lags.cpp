#include "lags.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "dispatch.hpp"

namespace kdefast {
namespace {

constexpr int kMostTerms = kMostDerivatives + 1;

Index power(Index base, int exponent) { return exponent ? base * power(base, exponent - 1) : 1; }

// Adds the part of the table that is left when the axes before `axis` have the given lags. As the
// whitening is triangular, those fix their own u, and leave `room` of the squared reach.
void add_slice(const LagTable& table, const HermiteSums& wanted, int axis, const double* weights,
               double* lags, double room, double* sums) {
  const double* row = wanted.whitening + axis * table.dims;
  double shift = 0;
  for (int earlier = 0; earlier < axis; ++earlier) shift += row[earlier] * lags[earlier];
  const double step = row[axis], reach = std::sqrt(std::max(room, 0.0));
  const double lowest = axis ? -table.extent : 0, highest = table.extent;
  const double first = std::max(lowest, std::ceil((-reach - shift) / step));
  const double last = std::min(highest, std::floor((reach - shift) / step));
  if (!(first <= last)) return;

  const int later = table.dims - 1 - axis;
  const Index count = last - first + 1, stride = power(2 * table.extent + 1, later);
  weights += static_cast<Index>(first - lowest) * stride;
  if (!later)
    return loops().hermite_row(weights, count, shift + first * step, step, wanted.order, sums);

  const Index inner_size = power(wanted.order + 1, later);
  for (Index i = 0; i < count; ++i) {
    const double u = shift + (lags[axis] = first + i) * step;
    double inner[kMostTerms * kMostTerms];
    std::fill_n(inner, inner_size, 0.0);
    add_slice(table, wanted, axis + 1, weights + i * stride, lags, room - u * u, inner);
    double before = 0, term = std::exp(-u * u / 2);
    for (int degree = 0; degree <= wanted.order; ++degree) {
      for (Index k = 0; k < inner_size; ++k) sums[degree * inner_size + k] += term * inner[k];
      before = std::exchange(term, u * term - degree * before);
    }
  }
}

}  // namespace

void hermite_sums(const LagTable& table, const HermiteSums& wanted) {
  if (table.dims > kMaxLatticeDims || wanted.order > kMostDerivatives) {
    throw std::invalid_argument("too many dimensions or derivatives for a table of lags");
  }
  double lags[kMaxLatticeDims];
  add_slice(table, wanted, 0, table.weights, lags, wanted.reach * wanted.reach, wanted.sums);
}

}  // namespace kdefast
