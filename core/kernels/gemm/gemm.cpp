#include "falconet/core/kernels/gemm/gemm.h"

#include <array>

#include "falconet/core/kernels/gemm/bfloat16.h"
#include "falconet/core/kernels/gemm/micro_kernel.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/kernels/transpose.h"
#include "falconet/core/kernels/workspace.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/core/tensor/storage.h"

namespace falconet::kernels {
namespace {

// Cache blocking: a packed kDepthBlock x kColumnBlock block of B stays in L2 while the task's rows
// of A stream past it, kStripRows at a time.
constexpr Index kDepthBlock = 256;
constexpr Index kColumnBlock = 256;
constexpr Index kRowBlock = 768;
constexpr Index kStripRows = 8 * kTileRows;

/// Packs B[depth, columns] into panels, zero-padded after the last column.
void pack_b(const Gemm& gemm, Range depth, Range columns, float* panels) {
  const Index width = get_panel_width();
  const Index column_stride = gemm.b_column_stride;
  std::array<const float*, kDepthBlock> rows;
  for (Index k = 0; k < depth.size(); ++k) rows[k] = gemm.get_b_row(depth.begin + k);
  const Index panel_count = columns.count_blocks(width);
  const Index panel_size = depth.size() * width;
  if (columns.size() % width != 0) {
    std::fill_n(panels + (panel_count - 1) * panel_size, panel_size, 0.0F);
  }
  if (column_stride == 1) {
    return vectorize([&] {
      for (Index k = 0; k < depth.size(); ++k) {
        for (Index p = 0; p < panel_count; ++p) {
          const Range panel = columns.get_block(p, width);
          const float* source = rows[k] + panel.begin;
          float* destination = panels + p * panel_size + k * width;
#pragma omp simd
          for (Index j = 0; j < panel.size(); ++j) destination[j] = source[j];
        }
      }
    });
  }
  // B is column-major: transpose each run of rows that are adjacent in memory.
  for (Index k = 0, run_length = 0; k < depth.size(); k += run_length) {
    for (run_length = 1;
         k + run_length < depth.size() && rows[k + run_length] == rows[k] + run_length;)
      ++run_length;
    for (Index p = 0; p < panel_count; ++p) {
      const Range panel = columns.get_block(p, width);
      transpose(rows[k] + panel.begin * column_stride, column_stride, panel.size(), run_length,
                panels + p * panel_size + k * width, width);
    }
  }
}

/// Packs a block of B, and rounds it to bfloat16 if `gemm.precision` requests that.
void prepare_b(const Gemm& gemm, Range depth, Range columns, float* panels) {
  pack_b(gemm, depth, columns, panels);
  if (gemm.precision == Precision::float32) return;
  const Index width = get_panel_width();
  for (Index p = 0; p < columns.count_blocks(width); ++p)
    pack_bfloat16_rows(panels + p * depth.size() * width, width, depth.size(), width);
}

void prepare_a(const Gemm& gemm, const MatrixBlock& block) {
  gemm.pack_a(block);
  if (gemm.precision == Precision::float32) return;
  (gemm.a_is_transposed ? pack_bfloat16_rows : pack_bfloat16_columns)(
      block.data, block.stride, block.rows.size(), block.columns.size());
}

/// The region that pack_b() will read, assuming evenly spaced rows. A prefetch hint.
StridedRegion get_b_region(const Gemm& gemm, Range depth, Range columns) {
  if (depth.size() < 2) return {};
  const Index column_stride = gemm.b_column_stride;
  const float* first = gemm.get_b_row(depth.begin) + columns.begin * column_stride;
  if (column_stride != 1) return {first, depth.size(), column_stride, columns.size()};
  return {first, columns.size(), gemm.get_b_row(depth.begin + 1) - gemm.get_b_row(depth.begin),
          depth.size()};
}

/// The row stride of a block of B if the micro-kernel can read it without packing, otherwise 0.
Index get_unpacked_b_stride(const Gemm& gemm, Range depth, Range columns) {
  if (gemm.precision != Precision::float32 || gemm.b_column_stride != 1) return 0;
  if (depth.size() < 2 || columns.size() % kMaxLanes != 0) return 0;
  const float* first = gemm.get_b_row(depth.begin);
  const Index stride = gemm.get_b_row(depth.begin + 1) - first;
  return gemm.get_b_row(depth.end - 1) == first + (depth.size() - 1) * stride ? stride : 0;
}

/// Computes C[rows, columns].
void run_task(const Gemm& gemm, Range rows, Range columns) {
  const Range all_depth{0, gemm.depth};
  const Index depth_block =
      gemm.depth > 0 ? get_balanced_block_size(gemm.depth, kDepthBlock, 32) : 1;
  const Index pass_count = std::max<Index>(all_depth.count_blocks(depth_block), 1);
  // One cache line of padding keeps rows of power-of-two length out of the same cache set.
  const Index a_stride = gemm.a_is_transposed ? kStripRows : kDepthBlock + kMaxLanes;
  const Index c_stride = round_up(columns.size(), kMaxLanes) + kMaxLanes;
  const Workspace a(kStripRows * (kDepthBlock + kMaxLanes));
  const Workspace b(depth_block * round_up(columns.size(), get_panel_width()));
  const Workspace c((pass_count > 1 ? rows.size() : kStripRows) * c_stride);

  const Index strip_count = rows.count_blocks(kStripRows);
  // `block_index` numbers the blocks of A in the order in which they are used.
  const auto get_a_block = [&](Index block_index) {
    const Range strip = rows.get_block(block_index % strip_count, kStripRows);
    const Range depth = all_depth.get_block(block_index / strip_count, depth_block);
    return gemm.a_is_transposed ? MatrixBlock{depth, strip, a.data(), a_stride}
                                : MatrixBlock{strip, depth, a.data(), a_stride};
  };

  for (Index pass = 0; pass < pass_count; ++pass) {
    const Range depth = all_depth.get_block(pass, depth_block);
    const bool is_last_pass = pass == pass_count - 1;
    // Packing B is not amortized over a single strip of rows.
    const Index b_stride = strip_count == 1 ? get_unpacked_b_stride(gemm, depth, columns) : 0;
    if (b_stride == 0) prepare_b(gemm, depth, columns, b.data());
    for (Index i = 0; i < strip_count; ++i) {
      const Range strip = rows.get_block(i, kStripRows);
      const MatrixBlock c_block{
          strip, columns, c.data() + (pass_count > 1 ? strip.begin - rows.begin : 0) * c_stride,
          c_stride};
      prepare_a(gemm, get_a_block(pass * strip_count + i));
      const bool has_next_block = !is_last_pass || i + 1 < strip_count;
      multiply_panels(
          {.rows = strip.size(),
           .columns = columns.size(),
           .depth = count_words(depth.size(), gemm.precision),
           .a = a.data(),
           .a_row_stride = gemm.a_is_transposed ? 1 : a_stride,
           .a_depth_stride = gemm.a_is_transposed ? a_stride : 1,
           .b = b_stride == 0 ? b.data() : gemm.get_b_row(depth.begin) + columns.begin,
           .b_panel_stride = (b_stride == 0 ? depth.size() : 1) * get_panel_width(),
           .c = c_block.data,
           .c_row_stride = c_stride,
           .accumulate = pass > 0,
           .precision = gemm.precision,
           .b_depth_stride = b_stride,
           .prefetch = {
               has_next_block ? gemm.get_a_region(get_a_block(pass * strip_count + i + 1))
                              : StridedRegion(),
               is_last_pass
                   ? gemm.get_c_region(c_block)
                   : get_b_region(gemm, all_depth.get_block(pass + 1, depth_block), columns)
                         .get_part(i, strip_count)}});
      if (is_last_pass) gemm.store_c(c_block);
    }
  }
}

}  // namespace

void run_gemm(const Gemm& gemm) {
  if (gemm.rows == 0 || gemm.columns == 0) return;
  // Large tasks minimize packing, so split the longer dimension only until every thread has work.
  // Partitioning C does not change any summation order, so it may depend on the thread count.
  const Range rows{0, gemm.rows};
  const Range columns{0, gemm.columns};
  const Index width = get_panel_width();
  const Index worker_count = get_thread_count();
  Index row_block = get_balanced_block_size(gemm.rows, kRowBlock, kTileRows);
  Index column_block = get_balanced_block_size(gemm.columns, kColumnBlock, width);
  const auto count_tasks = [&] {
    return rows.count_blocks(row_block) * columns.count_blocks(column_block);
  };
  while (count_tasks() % worker_count != 0 && count_tasks() < 4 * worker_count) {
    if (row_block > std::max(column_block, kStripRows)) {
      row_block = get_balanced_block_size(gemm.rows, row_block / 2 + kTileRows, kTileRows);
    } else if (column_block > std::max(width, kStripRows)) {
      column_block = round_up(column_block / 2, width);
    } else {
      break;
    }
  }
  const Index column_block_count = columns.count_blocks(column_block);
  parallel_for(count_tasks(), [&](Index task) {
    run_task(gemm, rows.get_block(task / column_block_count, row_block),
             columns.get_block(task % column_block_count, column_block));
  });
}

void run_split_k(Index split_count, Index size, float* total,
                 const std::function<void(Index, float*)>& compute) {
  const Storage partial_sums((split_count - 1) * size * Index{sizeof(float)});
  const auto partial = [&](Index split) { return partial_sums.as<float>() + (split - 1) * size; };
  parallel_for(split_count,
               [&](Index split) { compute(split, split == 0 ? total : partial(split)); });
  if (split_count == 1) return;
  parallel_for_ranges(size, kElementsPerTask, [&](Index begin, Index end) {
    for (Index split = 1; split < split_count; ++split) {
      const float* values = partial(split);
      for (Index i = begin; i < end; ++i) total[i] += values[i];
    }
  });
}

}  // namespace falconet::kernels
