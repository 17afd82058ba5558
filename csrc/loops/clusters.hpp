// A node of the tree seen as a cluster: a centre, a radius, and the coefficients of a series.
//
// With a and b the offsets of a source and a target from the centre, in bandwidths, every series
// has the form K = g(b) * sum over alpha of f_|alpha|(a) psi(a)^alpha phi(b)^alpha / alpha!, so
// that the sum over the sources can be taken first. A Series (taylor.hpp, moments.hpp) supplies:
//
//   kSides                  how many polynomials a cluster has, for targets on different sides
//   kTruncates              whether it is infinite, so that a lower order may do
//   variables               the length of psi and phi
//   may_serve               whether a node's box is small enough to try at all
//   lanes_served            which targets stand where the series is valid, judging by the box
//   statistics, summarise   what a cluster records of each column, and the order to store
//   source_side             psi and f
//   lift, target_factor     the variables of phi that follow b, and g
//   lanes_in_range, fit     where its error bound holds, and that bound
//   nearest_key             for a decaying kernel, what to shift a target's sums to
#pragma once

#include "block.hpp"
#include "polynomial.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Zeroed memory of the kind that Expansions frees.
class Owned {
 public:
  explicit Owned(Index count) : data_(new double[count]()) {}
  Owned(const Owned&) = delete;
  ~Owned() { delete[] data_; }

  double* data() const { return data_; }

  // Threads that race to fill a slot have made the same values, so any one's will do.
  const double* publish(double*& slot) {
    double* earlier = nullptr;
    if (!__atomic_compare_exchange_n(&slot, &earlier, data_, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
      return earlier;
    }
    double* published = data_;
    data_ = nullptr;
    return published;
  }

 private:
  double* data_;
};

// A view of a cluster's summary.
struct Cluster {
  double* values;
  Index dims;

  static Index size(Index dims, Index statistics) { return 3 + dims + statistics; }

  double& radius() const { return values[0]; }
  double& order() const { return values[1]; }  // Zero if a series would be of no use.
  // Bounds the rounding of the series, relative to the sum of its terms' magnitudes.
  double& rounding() const { return values[2]; }
  double* centre() const { return values + 3; }  // In the data's coordinates.
  double* statistics() const { return values + 3 + dims; }
};

// kBatch vectors of a cluster's sources, padded with weightless ones at the centre.
struct SourceBatch {
  static constexpr Index kSize = kBatch * kLanes;
  static_assert(kSize <= kBlockSize && kSize <= tile_size(kMostSeriesDims));  // It borrows those.

  const Vector* offsets;  // kBatch per axis.
  const Vector* weights;  // kBatch per column.
  Vector squared_norms[kBatch];
};

// Calls visit(batch) over the sources, with their offsets in `frame` times `scale`.
template <class Visit>
void for_source_batches(Block& block, const Sources& sources, const Frame& frame, double scale,
                        Visit visit) {
  constexpr Index kSize = SourceBatch::kSize;
  double *offsets = block.tile, *weights = offsets + block.dims * kSize;
  SourceBatch batch{reinterpret_cast<Vector*>(offsets), reinterpret_cast<Vector*>(weights), {}};
  for (Index begin = 0; begin < sources.points.count; begin += kSize) {
    const Sources some = sources.slice(begin, min(begin + kSize, sources.points.count));
    if (some.points.count < kSize) {
      for (Index i = 0; i < (block.dims + block.columns) * kSize; ++i) offsets[i] = 0;
    }
    if (begin % (128 * kSize) == 127 * kSize) check_in();
    transform(some.points, frame, offsets, kSize);
    transform(some.weights, kIdentity, weights, kSize);
    for (int v = 0; v < kBatch; ++v) {
      Vector norm{};
      for (Index axis = 0; axis < block.dims; ++axis) {
        const Vector a = scale * load(offsets + axis * kSize + v * kLanes);
        store(offsets + axis * kSize + v * kLanes, a);
        norm += a * a;
      }
      batch.squared_norms[v] = norm;
    }
    visit(batch);
  }
}

template <class Series>
class Clusters {
 public:
  Clusters(Block& block, const Series& series, const TreeView& tree)
      : block_(block), series_(series), tree_(tree) {}

  Polynomials polynomials() const { return {*tree_.expansions, Series::variables(block_.dims)}; }

  Cluster summary(Index node) {
    double*& slot = tree_.expansions->summaries[node];
    if (!__atomic_load_n(&slot, __ATOMIC_ACQUIRE)) summarise(node, slot);
    return {__atomic_load_n(&slot, __ATOMIC_ACQUIRE), block_.dims};
  }

  // One polynomial for each side and column.
  const double* coefficients(Index node, const Cluster& cluster) {
    double*& slot = tree_.expansions->coefficients[node];
    const double* found = __atomic_load_n(&slot, __ATOMIC_ACQUIRE);
    return found ? found : expand(node, cluster, slot);
  }

 private:
  static constexpr Index kBatchesPerFlush = 16;

  Sources sources_of(Index node) const {
    return block_.sources.slice(tree_.nodes[node].begin, tree_.nodes[node].end);
  }

  template <class Visit>
  void for_offsets(Index node, const Cluster& cluster, Visit visit) {
    const Metric& metric = block_.summation.metric;
    const Frame frame{cluster.centre(), metric.whitening, metric.diagonal};
    for_source_batches(block_, sources_of(node), frame, 1 / metric.radius, visit);
  }

  [[gnu::noinline]] void summarise(Index node, double*& slot) {
    const Sources sources = sources_of(node);
    const Index dims = block_.dims, count = sources.points.count;
    const ExpansionsView& view = *tree_.expansions;
    const double affordable = min<double>(view.most_terms, view.terms_per_source * count);
    int order = 0;
    while (order < kMostOrders && polynomials().terms(order + 1) <= affordable) ++order;

    Owned memory(Cluster::size(dims, block_.columns * Series::statistics(order)));
    const Cluster cluster{memory.data(), dims};
    // Any centre is right, and the mean of some of the sources is nearly the best.
    const Index step = 1 + count / 256;
    for (Index axis = 0; axis < dims; ++axis) {
      double first = sources.points.at(0, axis), sum = 0, taken = 0;
      for (Index i = 0; i < count; i += step, ++taken)
        sum += (sources.points.at(i, axis) - first) / 256;
      cluster.centre()[axis] = first + sum * (256 / taken);
    }
    cluster.order() = order;
    // The additions between flushes, the products along a term, the offsets, and the flushes.
    cluster.rounding() = 0x1p-53 * (kBatch * kBatchesPerFlush / 2 + 4 * order + 2 * dims +
                                    count / (kBatchesPerFlush * SourceBatch::kSize));
    series_.summarise(block_, tree_, cluster, [&](auto gather_statistics) {
      Vector farthest{};
      for_offsets(node, cluster, [&](const SourceBatch& batch) {
        for (const Vector& norm : batch.squared_norms) farthest = max(farthest, norm);
        gather_statistics(batch);
      });
      cluster.radius() = __builtin_sqrt(-least_lane(-farthest));
    });
    memory.publish(slot);
  }

  [[gnu::noinline]] const double* expand(Index node, const Cluster& cluster, double*& slot) {
    const Polynomials polynomial = polynomials();
    const int order = static_cast<int>(cluster.order());
    const Index terms = polynomial.terms(order), sets = Series::kSides * block_.columns;
    Owned memory(sets * terms), partial((terms + 1) * kLanes);
    const auto address = reinterpret_cast<std::uintptr_t>(partial.data());
    Vector* sums = reinterpret_cast<Vector*>(address + -address % sizeof(Vector));
    Vector* psi = reinterpret_cast<Vector*>(block_.variables);

    for (Index set = 0; set < sets; ++set) {
      double* coefficients = memory.data() + set * terms;
      const auto flush = [&] {
        for (Index i = 0; i < terms; ++i) coefficients[i] += sum_lanes(sums[i]), sums[i] = Vector{};
      };
      Index batches = 0;
      for_offsets(node, cluster, [&](const SourceBatch& batch) {
        Vector factors[kMostOrders * kBatch];
        series_.source_side(batch, block_.dims, set / block_.columns, psi, factors);
        polynomial.template accumulate<!Series::kTruncates>(
            sums, order, batch.weights + set % block_.columns * kBatch, factors, psi);
        if (++batches % kBatchesPerFlush == 0) flush();
      });
      flush();
      polynomial.divide_by_factorials(coefficients, order);
    }
    return memory.publish(slot);
  }

  Block& block_;
  const Series& series_;
  const TreeView& tree_;
};

// Where a vector of targets stands from a node's box, in whitened units.
struct Standing {
  Vector squared_reach;  // To the farthest corner.
  Mask beside[2];        // In 1-D, the lanes that are above all of it, and below.
};

// What a series would give one vector of targets, for one column.
struct Fit {
  Vector least;  // A lower bound of the node's sum.
  Vector error;  // At the cluster's full order.
};

}  // namespace kdefast::KDEFAST_LEVEL
