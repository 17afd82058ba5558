// The inner loops, and the choice of the instruction set that they run on.
#pragma once

#include <cstdint>

#include "blur.hpp"
#include "cells.hpp"
#include "lattice_view.hpp"
#include "pieces.hpp"
#include "points.hpp"
#include "stamps.hpp"
#include "summation.hpp"
#include "sweep.hpp"

namespace kdefast {

// One SIMD level's build of loops/. Each function is documented where it is defined.
struct Loops {
  const char* name;
  void (*transform)(const Points&, const Frame&, double* out, Index out_stride);
  void (*widen)(const double* values, Index count, double& low, double& high);
  double (*dot)(const double*, const double*, Index count);
  void (*flag_inside)(const double* coordinates, Index stride, Index count, Index dims,
                      const Region&, double* flags);
  double (*weigh_flagged)(const double* flags, const double* weights, Index count,
                          std::uint8_t* marks);
  void (*widen_flagged)(const double* flags, const double* values, Index count, double& low,
                        double& high);
  Index (*find_between)(const double* values, const double* weights, Index count, double low,
                        double high, Index* places, double& below);
  void (*add_products)(const double* columns, Index stride, Index count, Index dims,
                       const double* weights, double* sums);
  Work (*sum_block)(const Summation&, const Sources&, const TreeView*, const TargetBlock&,
                    double* scratch);
  void (*spread)(const Lattice&, const Sources&);
  void (*gather)(const Lattice&, const Points&, double* out);
  void (*find_tiles)(const Lattice&, const Points&, const int* shifts, const Index* tiles,
                     std::uint16_t* keys);
  void (*sweep_chunk)(const Sweep&, const Sources&, Index top, Index bottom, double* scratch);
  void (*stamp_band)(const Summation&, const StampGrid&, const double* sources, Index count,
                     Index top, Index bottom);
  void (*add_to_cells)(const Cells&, const Sources&);
  void (*filter)(const double* in, Index step, const double* taps, Index tap_count, double* out,
                 Index count);
  void (*hermite_row)(const double* weights, Index count, double first, double step, int order,
                      double* sums);
  void (*evaluate_pieces)(const Pieces&, Addend, const PieceFinder&, double* values, Index count);
  void (*solve_pieces)(const Pieces&, const PieceFinder&, double* values, Index count);
  void (*split_by_tiles)(double* values, Index count, double step, double side, double* keys);
  void (*blur_batch)(const Blur&, const BlurBatch&, Index dims);
};

// The level in use: the best that this processor runs, unless use_simd_level chose another.
const Loops& loops();

int simd_level_count();
const char* simd_level_name(int level);
void use_simd_level(int level);

}  // namespace kdefast
