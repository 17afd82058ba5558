#include "tree.hpp"

#include <cmath>

#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

constexpr Index kLeavesPerTask = 64;

// Whether a leaf is so many copies of one kernel that they can be stored once.
bool is_repeated_point(const Node& leaf, const Partition& order, const double* squeezes) {
  const Index *first = &order.rows[leaf.begin], *last = first + (leaf.end - leaf.begin);
  const auto is_alike = [&](Index row) { return squeezes[row] == squeezes[*first]; };
  return last - first > kBlockSize && (!squeezes || std::all_of(first, last, is_alike));
}

// Pairwise, so that the rounding error of a million equal weights stays near one ulp.
double total(const Points& weights, Index column) {
  if (weights.count > kBlockSize) {
    const Index half = weights.count / 2;
    return total(weights.slice(0, half), column) +
           total(weights.slice(half, weights.count), column);
  }
  double sum = 0;
  for (Index i = 0; i < weights.count; ++i) sum += weights.at(i, column);
  return sum;
}

// The nodes with ranges that count each repeated point once.
std::vector<Node> without_repeats(const Partition& order, const double* squeezes) {
  std::vector<Node> nodes = order.nodes;
  std::vector<Index> sizes(nodes.size());
  for (Index i = std::ssize(nodes) - 1; i >= 0; --i) {
    const Node& node = nodes[i];
    sizes[i] = node.left                                  ? sizes[node.left] + sizes[node.left + 1]
               : is_repeated_point(node, order, squeezes) ? 1
                                                          : node.end - node.begin;
  }
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    Node& node = nodes[i];
    node.end = node.begin + sizes[i];
    if (!node.left) continue;
    nodes[node.left].begin = node.begin;
    nodes[node.left + 1].begin = node.begin + sizes[node.left];
  }
  return nodes;
}

}  // namespace

Tree::Tree(const Sources& sources, const Metric& metric, bool merges, Index* slots)
    : dims_(sources.points.dims), columns_(sources.weights.dims) {
  store(sources, partition(sources.points, metric), merges, slots);
  measure(metric);
}

Sources Tree::sources() const {
  return {{points_.data(), size_, dims_, 1, size_, nullptr, squeezes_.data()},
          {weights_.data(), size_, columns_, 1, size_, nullptr}};
}

TreeView Tree::view() const {
  return {nodes_.data(), origin_.data(), boxes_.data(), masses_.data(), nullptr, false};
}

void Tree::store(const Sources& sources, const Partition& order, bool merges, Index* slots) {
  const double* squeezes = sources.points.squeezes;
  const std::vector<Node> stored = merges ? without_repeats(order, squeezes) : order.nodes;
  size_ = stored[0].end;
  points_ = Buffer<double>(dims_ * size_);
  weights_ = Buffer<double>(columns_ * size_);
  if (squeezes) squeezes_ = Buffer<double>(size_);
  const int threads = threads_for(3.0 * sources.points.count * dims_);
  parallel_ranges(std::ssize(stored), 2 * kLeavesPerTask, threads, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      const Node &leaf = order.nodes[i], &kept = stored[i];
      if (leaf.left) continue;
      const Index *rows = &order.rows[leaf.begin], count = leaf.end - leaf.begin;
      const Points weights = sources.weights.pick(rows, count);
      loops().transform(sources.points.pick(rows, kept.end - kept.begin), kIdentity,
                        &points_[kept.begin], size_);
      for (Index j = 0; squeezes && j < kept.end - kept.begin; ++j)
        squeezes_[kept.begin + j] = squeezes[rows[j]];
      if (kept.end - kept.begin < count) {
        for (Index c = 0; c < columns_; ++c) weights_[c * size_ + kept.begin] = total(weights, c);
        for (Index j = 0; j < count; ++j) slots[rows[j]] = kept.begin;
      } else {
        loops().transform(weights, kIdentity, &weights_[kept.begin], size_);
        for (Index j = 0; j < count; ++j) slots[rows[j]] = kept.begin + j;
      }
    }
  });
  nodes_.reserve(stored.size());
  nodes_.resize(1);
  keep_nodes(stored, stored[0], 0);
}

// Copies a subtree, down to the nodes that are small enough to be leaves.
void Tree::keep_nodes(const std::vector<Node>& nodes, const Node& node, Index to) {
  if (node.end - node.begin <= kBlockSize) {
    nodes_[to] = {node.begin, node.end, 0};
    leaves_.push_back(to);
    return;
  }
  const Index left = std::ssize(nodes_);
  nodes_[to] = {node.begin, node.end, left};
  nodes_.resize(left + 2);
  const Index middle = (node.begin + node.end) / 2;  // For unlike kernels at one place.
  keep_nodes(nodes, node.left ? nodes[node.left] : Node{node.begin, middle, 0}, left);
  keep_nodes(nodes, node.left ? nodes[node.left + 1] : Node{middle, node.end, 0}, left + 1);
}

// Finds each node's box, widened by the rounding of the whitening, and its masses.
void Tree::measure(const Metric& metric) {
  const Sources all = sources();
  for (Index axis = 0; axis < dims_; ++axis) origin_.push_back(all.points.at(size_ / 2, axis));
  boxes_ = Buffer<double>(2 * dims_ * std::ssize(nodes_));
  masses_ = Buffer<double>(columns_ * std::ssize(nodes_));

  const int threads = threads_for(1.0 * size_ * dims_);
  parallel_ranges(std::ssize(leaves_), kLeavesPerTask, threads, [&](Index first, Index last) {
    const Buffer<double> images(dims_ * kBlockSize);
    for (Index i = first; i < last; ++i) {
      const Index node = leaves_[i];
      const Sources leaf = all.slice(nodes_[node].begin, nodes_[node].end);
      double *low = &boxes_[2 * dims_ * node], *high = low + dims_, largest = 0;
      loops().transform(leaf.points, metric.about(origin_.data()), images.data(), kBlockSize);
      for (Index axis = 0; axis < dims_; ++axis) {
        low[axis] = high[axis] = images[axis * kBlockSize];
        loops().widen(&images[axis * kBlockSize], leaf.points.count, low[axis], high[axis]);
        largest = std::max({largest, -low[axis], high[axis]});
      }
      for (Index axis = 0; axis < dims_; ++axis) {
        low[axis] -= metric.rounding * largest;
        high[axis] += metric.rounding * largest;
      }
      for (Index c = 0; c < columns_; ++c) masses_[columns_ * node + c] = total(leaf.weights, c);
    }
  });

  for (Index node = std::ssize(nodes_) - 1; node >= 0; --node) {
    const Index left = nodes_[node].left;
    if (!left) continue;
    double* box = &boxes_[2 * dims_ * node];
    const double *first = &boxes_[2 * dims_ * left], *second = first + 2 * dims_;
    for (Index i = 0; i < dims_; ++i) box[i] = std::min(first[i], second[i]);
    for (Index i = dims_; i < 2 * dims_; ++i) box[i] = std::max(first[i], second[i]);
    for (Index c = 0; c < columns_; ++c) {
      masses_[columns_ * node + c] =
          masses_[columns_ * left + c] + masses_[columns_ * (left + 1) + c];
    }
  }
}

// Without `out`, it is a rehearsal.
Work Tree::sum_block(const Summation& summation, Expansions* expansions, const Tree& targets,
                     Index index, const Index* skip, double* out, double* scratch) const {
  const ExpansionsView series = expansions ? expansions->view() : ExpansionsView{};
  TreeView view = this->view();
  view.expansions = expansions ? &series : nullptr;
  view.is_rehearsal = !out;
  const Index begin = index * kBlockSize, end = std::min(begin + kBlockSize, targets.size_);
  const TargetBlock block{targets.sources().points.slice(begin, end), skip ? skip + begin : nullptr,
                          out ? out + begin : nullptr, targets.size_};
  check_in();
  return loops().sum_block(summation, sources(), &view, block, scratch);
}

void Tree::sum(const Summation& summation, Expansions* expansions, const Tree& targets,
               const Index* skip, double* out) const {
  const Index blocks = ceil_div(targets.size_, kBlockSize);
  const int threads = threads_for(targets.size_ * (50.0 + 0.1 * size_));
  const Index task_size = std::clamp<Index>(blocks / (64 * threads), 1, kLeavesPerTask);
  // Tasks that run at once lie far apart, so that threads seldom race to make the same series.
  const Index stretch = ceil_div(ceil_div(blocks, task_size), threads);
  parallel_for(stretch * threads, threads, [&](Index task) {
    const Index first = (task % threads * stretch + task / threads) * task_size;
    const Buffer<double> scratch(ScratchLayout(dims_, summation.outputs(dims_, columns_)).size);
    for (Index block = first; block < std::min(blocks, first + task_size); ++block) {
      sum_block(summation, expansions, targets, block, skip, out, scratch.data());
    }
  });
}

Work Tree::rehearse(const Summation& summation, Expansions* expansions, const Tree& targets,
                    const Index* skip) const {
  const Index blocks = ceil_div(targets.size_, kBlockSize);
  const Index tried = std::min<Index>(48, std::ceil(std::sqrt(blocks) / 2));
  std::vector<Work> found(tried);
  parallel_for(tried, threads_for(tried * (2000.0 + size_)), [&](Index i) {
    const Buffer<double> scratch(ScratchLayout(dims_, summation.outputs(dims_, columns_)).size);
    const Index block = (2 * i + 1) * blocks / (2 * tried);
    found[i] = sum_block(summation, expansions, targets, block, skip, nullptr, scratch.data());
  });
  const double covered = std::min(tried * kBlockSize, targets.size_);
  Work total{};
  for (const auto count : {&Work::visits, &Work::loads, &Work::tiles, &Work::pairs, &Work::fits,
                           &Work::terms, &Work::coefficients}) {
    for (const Work& work : found) total.*count += work.*count * targets.size_ / covered;
  }
  return total;
}

}  // namespace kdefast
