#include "neighbours.hpp"

#include <cmath>
#include <span>

#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

constexpr Index kTargetsPerTask = 512;
constexpr std::size_t kMostInShell = 1024;

struct Neighbour {
  double squared, weight;
};

// The least squared distance up to which some neighbours have a weight.
double select(std::span<Neighbour> shell, double weight) {
  while (shell.size() > 1) {
    const auto middle = shell.begin() + shell.size() / 2;
    std::nth_element(shell.begin(), middle, shell.end(),
                     [](const Neighbour& a, const Neighbour& b) { return a.squared < b.squared; });
    double below = 0;
    for (auto near = shell.begin(); near != middle; ++near) below += near->weight;
    shell = below >= weight ? std::span(shell.begin(), middle) : std::span(middle, shell.end());
    weight -= below >= weight ? 0 : below;
  }
  return shell[0].squared;
}

// Only the sources in a shell that is known to hold the radius are looked at one by one.
class Search {
 public:
  Search(const Tree& tree, const Metric& metric)
      : view_(tree.view()),
        sources_(tree.sources()),
        metric_(metric),
        dims_(sources_.points.dims),
        place_(dims_),
        image_(dims_),
        offsets_(dims_ * kBlockSize) {}

  // In whitened units. A radius changes by no more than its centre moves.
  double radius(const Points& targets, Index target, double weight, double previous) {
    const double moved = previous < 0 ? INFINITY : distance_to(targets.slice(target, target + 1));
    for (Index axis = 0; axis < dims_; ++axis) place_[axis] = targets.at(target, axis);
    loops().transform(targets.slice(target, target + 1), metric_.about(view_.origin), image_.data(),
                      1);
    slack_ = 0;
    for (const double u : image_) slack_ = std::max(slack_, metric_.rounding * std::abs(u));

    const double margin = moved + 1e-9 * (moved + previous);
    double low = std::max(previous - margin, 0.0);
    double high = std::min(previous + margin, 1.001 * std::sqrt(reach_of(0).second));
    while (!gather(low, high, high - low > 1e-9 * high ? kMostInShell : SIZE_MAX)) {
      const double middle = low / 2 + high / 2;
      gather(middle, middle, SIZE_MAX);
      (inside_ >= weight ? high : low) = middle;
    }
    return shell_.empty() ? high : std::sqrt(select(shell_, weight - inside_));
  }

 private:
  double distance_to(const Points& point) {
    loops().transform(point, {place_.data(), metric_.whitening, metric_.diagonal}, offsets_.data(),
                      1);
    return std::sqrt(loops().dot(offsets_.data(), offsets_.data(), dims_));
  }

  // Bounds of the squared distances to a node's sources.
  std::pair<double, double> reach_of(Index node) const {
    const double *low = view_.boxes + 2 * dims_ * node, *high = low + dims_;
    double near = 0, far = 0;
    for (Index axis = 0; axis < dims_; ++axis) {
      const double before = low[axis] - image_[axis], after = image_[axis] - high[axis];
      const double gap = std::max(std::max(before, after) - slack_, 0.0);
      const double span = slack_ - std::min(before, after);
      near += gap * gap, far += span * span;
    }
    return {near * (1 - 1e-12), far * (1 + 1e-12)};
  }

  // Weighs the sources nearer than `low`, and lists those from there to `high` if they are few.
  bool gather(double low, double high, std::size_t most) {
    inside_ = 0;
    shell_.clear();
    return visit(0, low * low, high * high, most);
  }

  bool visit(Index index, double low, double high, std::size_t most) {
    const auto [near, far] = reach_of(index);
    const Node& node = view_.nodes[index];
    if (far < low) inside_ += view_.masses[sources_.weights.dims * index];
    if (far < low || near > high) return true;
    if (node.left)
      return visit(node.left, low, high, most) && visit(node.left + 1, low, high, most);

    const Sources leaf = sources_.slice(node.begin, node.end);
    const Index count = leaf.points.count;
    loops().transform(leaf.points, {place_.data(), metric_.whitening, metric_.diagonal},
                      offsets_.data(), kBlockSize);
    double squares[kBlockSize] = {};
    for (Index axis = 0; axis < dims_; ++axis) {
      const double* offsets = &offsets_[axis * kBlockSize];
      for (Index i = 0; i < count; ++i) squares[i] += offsets[i] * offsets[i];
    }
    for (Index i = 0; i < count; ++i) {
      const double weight = static_cast<const double*>(leaf.weights.data)[i];
      inside_ += squares[i] < low ? weight : 0;
      if ((squares[i] >= low) & (squares[i] <= high)) shell_.push_back({squares[i], weight});
    }
    return shell_.size() <= most;
  }

  const TreeView view_;
  const Sources sources_;
  const Metric& metric_;
  const Index dims_;
  std::vector<double> place_, image_, offsets_;
  std::vector<Neighbour> shell_;
  double slack_ = 0, inside_ = 0;
};

}  // namespace

void radii_holding(const Tree& sources, const Metric& metric, const Tree& targets, double weight,
                   double* out) {
  const Points places = targets.sources().points;
  parallel_ranges(places.count, kTargetsPerTask, threads_for(3e3 * places.count),
                  [&](Index begin, Index end) {
                    Search search(sources, metric);
                    double radius = -1;
                    for (Index i = begin; i < end; ++i) {
                      if (i % 16 == 0) check_in();
                      radius = search.radius(places, i, weight, radius);
                      out[i] = radius / metric.radius;
                    }
                  });
}

}  // namespace kdefast
