// The sum over every pair of a source and a target.
#pragma once

#include "summation.hpp"

namespace kdefast {

// Writes output c of target i to out[c * targets.count + i]. If `skip` is not null, target i
// leaves out source skip[i].
void direct_sum(const Summation& summation, const Sources& sources, const Points& targets,
                const Index* skip, double* out);

}  // namespace kdefast
