// One SIMD level's table of inner loops. CMake compiles this file once per level.
#include "blur_batch.hpp"
#include "cell_moments.hpp"
#include "dispatch.hpp"
#include "filter.hpp"
#include "hermite.hpp"
#include "piecewise.hpp"
#include "reductions.hpp"
#include "row_sweep.hpp"
#include "stamp_band.hpp"
#include "stencils.hpp"
#include "sum_block.hpp"
#include "tile_keys.hpp"

#define KDEFAST_QUOTE(name) #name
#define KDEFAST_NAME(name) KDEFAST_QUOTE(name)

namespace kdefast::KDEFAST_LEVEL {

extern const Loops table{.name = KDEFAST_NAME(KDEFAST_LEVEL),
                         .transform = transform,
                         .widen = widen,
                         .dot = dot,
                         .flag_inside = flag_inside,
                         .weigh_flagged = weigh_flagged,
                         .widen_flagged = widen_flagged,
                         .find_between = find_between,
                         .add_products = add_products,
                         .sum_block = sum_block,
                         .spread = spread,
                         .gather = gather,
                         .find_tiles = find_tiles,
                         .sweep_chunk = sweep_chunk,
                         .stamp_band = stamp_band,
                         .add_to_cells = add_to_cells,
                         .filter = filter,
                         .hermite_row = hermite_row,
                         .evaluate_pieces = evaluate_pieces,
                         .solve_pieces = solve_pieces,
                         .split_by_tiles = split_by_tiles,
                         .blur_batch = blur_batch};

}  // namespace kdefast::KDEFAST_LEVEL
