#include "expansions.hpp"

#include <algorithm>

namespace kdefast {

Expansions::Expansions(Index nodes, const Sources& sources, double rtol, double farthest,
                       Index most_terms)
    : summaries_(nodes),
      coefficients_(nodes),
      term_counts_((sources.points.dims + 2) * (kMostOrders + 1)),
      rtol_(rtol),
      farthest_(farthest),
      // Past four terms a source, making and using a series gains little over its pairs. With many
      // sources, memory sets a lower limit.
      terms_per_source_(std::clamp(8e6 / (sources.points.count * sources.weights.dims), 0.5, 4.0)),
      most_terms_(most_terms) {
  // Pascal's triangle: a monomial either lacks the last variable, or is it times a lower one.
  const auto count = [&](Index variables, int order) -> Index& {
    return term_counts_[variables * (kMostOrders + 1) + order];
  };
  for (Index variables = 0; variables <= sources.points.dims + 1; ++variables) {
    for (int order = 1; order <= kMostOrders; ++order) {
      const Index without = variables ? count(variables - 1, order) : order == 1;
      count(variables, order) = std::min(without + count(variables, order - 1), Index{1} << 40);
    }
  }
}

Expansions::~Expansions() {
  for (const double* summary : summaries_) delete[] summary;
  for (const double* coefficients : coefficients_) delete[] coefficients;
}

ExpansionsView Expansions::view() {
  return {summaries_.data(), coefficients_.data(), term_counts_.data(), rtol_,
          farthest_,         terms_per_source_,    most_terms_};
}

}  // namespace kdefast
