// The mass of one radial kernel in a box, which whitening makes a parallelepiped.
//
// The box is a signed sum of cones from the kernel's centre to its faces, and a face is a signed
// sum of triangles from the foot of the perpendicular to its edges. With M(r) the mass beyond a
// plane, p the distance to a face and q that from its foot to an edge, the mass is
//   [centre in box] - sum_faces +-M(p) [foot in face]
//                   + sum_faces sum_edges +-(1 / 2 pi) int M(r) / r * p q / (q^2 + t^2) dt,
// where t runs along the edge and r^2 = p^2 + q^2 + t^2. In a plane, with Q(r) beyond a circle,
//   [centre in box] - sum_edges +-(1 / 2 pi) int Q(r) p / (p^2 + t^2) dt.
// No term exceeds the tail at the distance of its face or edge. So those out of reach cost
// nothing, and a far box keeps its relative accuracy.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "boxes.hpp"

namespace kdefast {

class Cones {
 public:
  using Limits = double[3][2];  // Per axis, low and high, from the centre and in its scale.

  Cones(const Radial& radial, double tolerance)
      : radial_(radial), tolerance_(tolerance), nudge_(std::max(tolerance / 16, 1e-18)) {
    Index cell = 0;
    while (cell < radial.cells && radial.tail[cell * kTailTerms] > tolerance) ++cell;
    reach_ = cell / radial.cells_per_unit;
    const auto rho = [&](int i, int j) -> long double { return radial.correlations[3 * i + j]; };
    const auto sine = [](long double cosine) { return std::sqrt((1 - cosine) * (1 + cosine)); };
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      const auto partial = (rho(j, k) - rho(i, j) * rho(i, k)) / sine(rho(i, j)) / sine(rho(i, k));
      between_[i][j] = between_[j][i] = {double(rho(i, j)), double(1 / sine(rho(i, j)))};
      within_[i] = {double(partial), double(1 / sine(partial))};
    }
  }

  double reach() const { return reach_; }

  double mass(Limits& p) const {
    // The signs need a centre that is off each face, and a foot that is off each edge.
    for (auto& limits : p) {
      for (double& limit : limits) limit = std::abs(limit) < nudge_ ? nudge_ : limit;
    }
    double sum = holds(p[0]) && holds(p[1]) && holds(p[2]);
    Limits q[3][2];  // Of each face in reach, from its foot.
    for (int i = 0; i < 3; ++i) {
      for (int side = 0; side < 2; ++side) {
        const double height = p[i][side], least = nudge_ * std::abs(height);
        if (!(std::abs(height) < reach_)) continue;
        Limits& face = q[i][side];
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        for (const int axis : {j, k}) {
          for (int end = 0; end < 2; ++end) {
            const double limit = between_[i][axis].given(height, p[axis][end]);
            face[axis][end] = std::abs(limit) < least ? least : limit;
          }
        }
        if (radial_.is_planar) {
          const Edge edge{height * height, {height, height}, {height, 0}};
          sum -= sign(side) * along(edge, face[1 - i][0], face[1 - i][1]);
        } else if (holds(face[j]) && holds(face[k])) {
          sum -= sign(side) * std::copysign(1.0, height) * tail(std::abs(height));
        }
      }
    }
    return radial_.is_planar ? sum : sum + edge_terms(p, q);
  }

 private:
  struct Angle {
    double cosine, cosecant;

    // A limit on one axis, as seen from the foot on a face of another.
    double given(double height, double limit) const { return (limit - cosine * height) * cosecant; }
  };

  // The two faces that meet at an edge share its r and t, and so one integral.
  struct Edge {
    double squared_distance, q[2], pq[2];
  };

  static double sign(int side) { return 2 * side - 1; }
  static bool holds(const double* limits) { return limits[0] < 0 && limits[1] > 0; }

  double tail(double r) const {
    const double place = r * radial_.cells_per_unit;
    const Index cell = std::min<Index>(place, radial_.cells - 1);
    const double x = place - cell, *terms = radial_.tail + cell * kTailTerms;
    double sum = terms[kTailTerms - 1];
    for (int k = kTailTerms - 2; k >= 0; --k) sum = sum * x + terms[k];
    return sum;
  }

  double edge_terms(const Limits& p, const Limits (&q)[3][2]) const {
    double sum = 0;
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      for (int corner = 0; corner < 4; ++corner) {
        const int a = corner / 2, b = corner % 2;
        if (!(std::abs(p[i][a]) < reach_ && std::abs(p[j][b]) < reach_)) continue;
        const double q0 = q[i][a][j][b], q1 = q[j][b][i][a];
        const Edge edge{p[i][a] * p[i][a] + q0 * q0, {q0, q1}, {p[i][a] * q0, p[j][b] * q1}};
        if (edge.squared_distance >= reach_ * reach_) continue;
        // A foot may be within rounding of a corner, and its angles must still add up.
        const auto end = [&](int side) {
          return std::abs(q0) < std::abs(q1) ? within_[i].given(q0, q[i][a][k][side])
                                             : within_[j].given(q1, q[j][b][k][side]);
        };
        sum += sign(a) * sign(b) * along(edge, end(0), end(1));
      }
    }
    return sum;
  }

  // The integrand is even in t.
  double along(const Edge& edge, double from, double to) const {
    const double near = std::min(std::abs(from), std::abs(to)), far = std::max(-from, to);
    return outwards(edge, near, far) + (from < 0 && to > 0 ? 2 * outwards(edge, 0, near) : 0);
  }

  // Panels grow with their distance from the poles at t = +-iq, so each gains the same digits
  // with each node. They take only as many nodes as their size needs.
  double outwards(const Edge& edge, double t, double to) const {
    const double start = edge.squared_distance + t * t;
    if (!(start < reach_ * reach_)) return 0;
    // By here the tail has fallen to the rounding of its first value.
    const double spent = radial_.kernel == Kernel::gaussian
                             ? start + 80
                             : (std::sqrt(start) + 42) * (std::sqrt(start) + 42);
    to = std::min(to, std::sqrt(std::min(spent, reach_ * reach_) - edge.squared_distance));
    double sum = 0;
    while (t < to) {
      const double r = std::sqrt(edge.squared_distance + t * t);
      const double gaps[] = {std::max(std::abs(edge.q[0]), t), std::max(std::abs(edge.q[1]), t)};
      const double angle = std::abs(edge.pq[0]) / gaps[0] + std::abs(edge.pq[1]) / gaps[1];
      const double excess = tail(r) * angle / (radial_.is_planar ? 4 : 4 * r) / tolerance_;
      if (!(excess > 1)) break;
      const int nodes = std::min(kMostNodes, 3 + 2 * std::ilogb(std::min(excess, 1e30)) / 5);
      const double next = std::min(to, t + 2.5 * std::min(gaps[0], gaps[1]));
      sum += panel(edge, t, next - t, nodes);
      t = next;
    }
    return sum / (2 * std::numbers::pi);
  }

  double panel(const Edge& edge, double from, double length, int nodes) const {
    const double* rule = radial_.rules + (nodes - 1) * 2 * kMostNodes;
    double radii[kMostNodes], factors[kMostNodes], sum = 0;
    for (int i = 0; i < nodes; ++i) {  // Without the table's look-ups, this loop vectorises.
      const double t = from + length * rule[i];
      const double d0 = edge.q[0] * edge.q[0] + t * t, d1 = edge.q[1] * edge.q[1] + t * t;
      radii[i] = std::sqrt(edge.squared_distance + t * t);
      factors[i] = rule[kMostNodes + i] * (edge.pq[0] * d1 + edge.pq[1] * d0) /
                   (d0 * d1 * (radial_.is_planar ? 1 : radii[i]));
    }
    for (int i = 0; i < nodes; ++i) sum += factors[i] * tail(radii[i]);
    return length * sum;
  }

  Radial radial_;
  double tolerance_, nudge_, reach_;
  Angle between_[3][3];  // The normals of two axes' faces.
  Angle within_[3];      // The normals of the edges in one axis's faces.
};

}  // namespace kdefast
