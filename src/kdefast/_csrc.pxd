# Declarations of the C++ core. Its headers hold the documentation.

from libc.stdint cimport uint8_t
from libcpp cimport bool
from libcpp.vector cimport vector

cdef extern from "points.hpp" namespace "kdefast" nogil:
    ctypedef Py_ssize_t Index

    cdef struct Points:
        const void* data
        Index count, dims, row_stride, axis_stride
        const Index* rows
        const double* squeezes
        char kind "element.kind"
        uint8_t size "element.size"

    cdef struct Sources:
        Points points, weights

    cdef struct Frame:
        const double* origin
        const double* matrix
        bool diagonal

    cdef struct Metric:
        const double* whitening
        bool diagonal
        double radius, rounding

    cdef struct Region:
        Frame frame
        const double* low
        const double* high

cdef extern from "interrupt.hpp" namespace "kdefast" nogil:
    void set_interrupt_poll(bool (*should_stop)() noexcept nogil)

cdef extern from "parallel.hpp" namespace "kdefast" nogil:
    int threads_for(double nanoseconds)
    void set_listener(bool (*listener)(double, double) noexcept nogil)

cdef extern from "dispatch.hpp" namespace "kdefast" nogil:
    int simd_level_count()
    const char* simd_level_name(int level) except +
    void use_simd_level(int level) except +

cdef extern from "scan.hpp" namespace "kdefast" nogil:
    cdef cppclass Slab:
        Index size()
        double copy_to(double* values, double* weights)

    vector[Slab] slabs(Sources, bool is_weighted, vector[double], vector[double]) except +
    void extent(Points, Frame, double* low, double* high, double* copy) except +
    void extent_inside(Points, Region, double* low, double* high) except +
    double weight_inside(Sources, Region, uint8_t* marks) except +
    void moments(Sources, Frame, double* sums) except +

cdef extern from "summation.hpp" namespace "kdefast" nogil:
    cdef enum class Kernel:
        pass

    const Index kBlockSize, kTableCells

    cdef struct Summation:
        Kernel kernel
        Metric metric
        double rtol
        const double* atol
        bool log
        const double* table
        int order

    cdef struct Work:
        double visits, loads, tiles, pairs, fits, terms, coefficients

cdef extern from "direct.hpp" namespace "kdefast" nogil:
    void direct_sum(Summation, Sources, Points targets, const Index* skip, double* out) except +

cdef extern from "tree.hpp" namespace "kdefast" nogil:
    cdef cppclass Expansions:
        Expansions(Index nodes, Sources, double rtol, double farthest, Index most_terms) except +

    cdef cppclass Tree:
        Tree(Sources, Metric, bool merges, Index* slots) except +
        Index size()
        Sources sources()
        Index node_count()
        void sum(Summation, Expansions*, const Tree& targets, const Index* skip,
                 double* out) except +
        Work rehearse(Summation, Expansions*, const Tree& targets, const Index* skip) except +

cdef extern from "lattice.hpp" namespace "kdefast" nogil:
    cdef struct Lattice:
        double* nodes
        int dims, order
        Index shape[3]
        Frame frame
        double corner[3]
        double low[3]
        double high[3]

    cdef enum class Gathering:
        pass

    int alias_zeros(int order)
    void spread(Lattice, Sources) except +
    void block_sums(Lattice, Index block, double* sums) except +
    void gather(Lattice, Points, Gathering, double* out) except +

cdef extern from "smooth.hpp" namespace "kdefast" nogil:
    void smooth(double* nodes, Index outer, Index length, Index inner, const double* taps,
                Index tap_count) except +

cdef extern from "sweep.hpp" namespace "kdefast" nogil:
    cdef struct Sweep:
        double* values
        Index shape[2]
        Frame frame
        double radii[2]
        int power

    double sweep(Sweep, Sources, double& chunk_width) except +

cdef extern from "stamps.hpp" namespace "kdefast" nogil:
    const int kMaxStampDims
    const double kStampSlack

    cdef struct StampGrid:
        double* values
        int dims
        Index shape[3]
        const double* axes[3]
        double per_step[3]
        double reach
        double extents[3]

    void stamp(Summation, StampGrid, Sources) except +

cdef extern from "lags.hpp" namespace "kdefast" nogil:
    cdef struct LagTable:
        const double* weights
        int dims
        Index extent

    cdef struct HermiteSums:
        const double* whitening
        double reach
        int order
        double* sums

    void hermite_sums(LagTable, HermiteSums) except +

cdef extern from "cells.hpp" namespace "kdefast" nogil:
    const int kMostParts, kCellMoments

    cdef struct Cells:
        double* moments
        Index count
        int parts
        double starts[5]
        Frame frame
        double shift

    void cell_moments(Cells, Sources) except +
    void sum_windows(const double* values, Index stride, const double* taps, Index tap_count,
                     double* out, Index count) except +

cdef extern from "boxes.hpp" namespace "kdefast" nogil:
    const int kTailTerms, kMostNodes

    cdef struct Box:
        const double* low
        const double* high
        const double* scales
        const double* widths
        double tolerance

    cdef struct Radial:
        Kernel kernel
        const double* correlations
        const double* tail
        Index cells
        double cells_per_unit
        bool is_planar
        const double* rules

    double box_mass(Sources, Box, const Radial*) except +

cdef extern from "blur.hpp" namespace "kdefast" nogil:
    cdef struct Blur:
        double* nodes
        Index shape[3]
        Frame frame
        double corner[3]
        double widest, kept, reach
        bool is_precise

    void blur(Blur, Sources) except +

cdef extern from "pieces.hpp" namespace "kdefast" nogil:
    const Index kMostPieceTerms

    cdef struct Pieces:
        const double* knots
        const double* coefficients
        Index count, terms

    cdef struct Addend:
        const double* coefficients
        const double* factors

    void evaluate(Pieces, Addend, Points values, Frame, double* out) except +
    void move_with_pieces(Pieces, Points values, double* out) except +
    void solve(Pieces, const double* levels, Points values, double* out) except +

cdef extern from "climb.hpp" namespace "kdefast" nogil:
    cdef struct Climb:
        double damping, longest, noise

    void strides(Climb, Points slopes, Index dims, double* out) except +

cdef extern from "neighbours.hpp" namespace "kdefast" nogil:
    void radii_holding(const Tree& sources, Metric, const Tree& targets, double weight,
                       double* out) except +

cdef extern from "pool.hpp" namespace "kdefast" nogil:
    cdef struct Pool:
        Points keys
        double steps[3]
        double side, pitch

    Index place_in_pool(Pool, Points, double* out) except +
