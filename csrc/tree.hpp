// Kernel sums that pass over the sources too far away to matter.
#pragma once

#include <vector>

#include "buffer.hpp"
#include "expansions.hpp"
#include "partition.hpp"
#include "summation.hpp"

namespace kdefast {

// A copy of some weighted points in a tree of boxes. If it merges, a point that is repeated more
// than kBlockSize times is stored once, with the total of its weights.
class Tree {
 public:
  // Writes each point's position in the tree to slots[row].
  Tree(const Sources& sources, const Metric& metric, bool merges, Index* slots);

  Index size() const { return size_; }
  Sources sources() const;

  TreeView view() const;
  Index node_count() const { return std::ssize(nodes_); }

  // Sums over this tree at the points of another, which shares its metric. Writes output c of
  // slot i to out[c * targets.size() + i]. If `skip` is not null, slot i leaves out slot skip[i].
  // `expansions`, if not null, were made for this tree.
  void sum(const Summation& summation, Expansions* expansions, const Tree& targets,
           const Index* skip, double* out) const;

  // Estimates the work of that sum from a small, evenly spread share of the targets.
  Work rehearse(const Summation& summation, Expansions* expansions, const Tree& targets,
                const Index* skip) const;

 private:
  void store(const Sources& sources, const Partition& order, bool merges, Index* slots);
  void keep_nodes(const std::vector<Node>& nodes, const Node& node, Index to);
  void measure(const Metric& metric);
  Work sum_block(const Summation& summation, Expansions* expansions, const Tree& targets,
                 Index index, const Index* skip, double* out, double* scratch) const;

  Index size_ = 0, dims_, columns_;
  Buffer<double> points_, weights_;  // One axis, or column, after another.
  Buffer<double> squeezes_;
  std::vector<Node> nodes_;
  std::vector<Index> leaves_;  // From left to right.
  std::vector<double> origin_;
  Buffer<double> boxes_, masses_;
};

}  // namespace kdefast
