// The series that stand for whole nodes of a tree, made when first needed and then kept.
#pragma once

#include <vector>

#include "summation.hpp"

namespace kdefast {

class Expansions {
 public:
  // For one tree, kernel and metric. The other arguments are those of ExpansionsView.
  Expansions(Index nodes, const Sources& sources, double rtol, double farthest, Index most_terms);
  Expansions(const Expansions&) = delete;
  ~Expansions();

  ExpansionsView view();

 private:
  std::vector<double*> summaries_, coefficients_;
  std::vector<Index> term_counts_;
  double rtol_, farthest_, terms_per_source_;
  Index most_terms_;
};

}  // namespace kdefast
