#include "pieces.hpp"

#include <vector>

#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

constexpr Index kValuesPerTask = 1 << 14;

// Calls run(finder, some values, their results) over all the values.
template <class Run>
void for_values(const Pieces& pieces, const double* keys, const Points& values, double* out,
                Run run) {
  // A guide takes a pass over the keys, which few values do not repay.
  const double span = keys[pieces.count] - keys[0];
  const bool repays = values.count > pieces.count / 8 && span > 1e-290;
  const Index buckets = repays ? std::min({8 * pieces.count, values.count, Index{1} << 26}) : 1;
  std::vector<int> guide(buckets + 1);
  const PieceFinder finder{keys, guide.data(), buckets, repays ? buckets / span : 0};
  for (int piece = 1; repays && piece < pieces.count; ++piece) {
    guide[finder.bucket(keys[piece]) + 1] = piece;
  }
  for (Index i = 1; i < buckets; ++i) guide[i] = std::max(guide[i], guide[i - 1]);
  guide[buckets] = static_cast<int>(pieces.count - 1);

  parallel_ranges(
      values.count, kValuesPerTask, threads_for(3.0 * values.count),
      [&](Index begin, Index end) { run(finder, values.slice(begin, end), out + begin); });
}

}  // namespace

void evaluate(const Pieces& pieces, const Addend& addend, const Points& values, const Frame& frame,
              double* out) {
  for_values(pieces, pieces.knots, values, out,
             [&](const PieceFinder& finder, const Points& some, double* results) {
               loops().transform(some, frame, results, 0);
               const double* factors = addend.factors ? addend.factors + (results - out) : nullptr;
               loops().evaluate_pieces(pieces, {addend.coefficients, factors}, finder, results,
                                       some.count);
             });
}

void solve(const Pieces& pieces, const double* levels, const Points& values, double* out) {
  for_values(pieces, levels, values, out,
             [&](const PieceFinder& finder, const Points& some, double* results) {
               loops().transform(some, kIdentity, results, 0);
               loops().solve_pieces(pieces, finder, results, some.count);
             });
}

void move_with_pieces(const Pieces& pieces, const Points& values, double* out) {
  for_values(pieces, pieces.knots, values, out,
             [&](const PieceFinder& finder, const Points& some, double* results) {
               loops().transform(some, kIdentity, results, 0);
               std::vector<int> found(some.count);
               finder.find(results, some.count, found.data());
               for (Index i = 0; i < some.count; ++i) {
                 const double* move = pieces.coefficients + found[i] * pieces.terms;
                 results[i] = std::min(std::max(results[i] - move[0], move[1]), move[2]) + move[3];
               }
             });
}

}  // namespace kdefast
