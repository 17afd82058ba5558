// The series that stand for whole nodes of a tree, made when first needed and then kept.
#pragma once

#include <vector>

#include "summation.hpp"

namespace kdefast {

class Expansions {
 public:
  // For one tree, kernel and metric. Orders are chosen for `rtol`, with at most `most_terms` terms.
  Expansions(Index nodes, const Sources& sources, double rtol, Index most_terms);
  Expansions(const Expansions&) = delete;
  ~Expansions();

  ExpansionsView view();

 private:
  std::vector<double*> summaries_, coefficients_;
  std::vector<Index> term_counts_;
  double rtol_, terms_per_source_;
  Index most_terms_;
};

}  // namespace kdefast
