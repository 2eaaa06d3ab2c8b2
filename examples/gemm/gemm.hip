// C = A * transpose(B) for gfx942, with half-precision inputs and single-precision sums.
// A is M x K, B is N x K and C is M x N, all row-major. M and N are multiples of 64, K of 32.
//
// As it stands, each step loads its tiles and at once waits for them. With -DPREFETCH it loads
// the tiles of the next step before it multiplies those of this one.
//
// It uses only compiler built-ins, so it builds without ROCm's headers.

#define DEVICE static __attribute__((device, always_inline)) inline

using half4 = _Float16 __attribute__((ext_vector_type(4)));
using half8 = _Float16 __attribute__((ext_vector_type(8)));
using float4 = float __attribute__((ext_vector_type(4)));

constexpr int TILE = 64;  // A workgroup computes TILE x TILE of C; each of its 4 waves a quarter.
constexpr int STEP = 32;  // Columns of A and B per step.
constexpr int PAD = 8;    // Keeps neighbouring rows in different LDS banks.

using Tile = _Float16[TILE][STEP + PAD];

// Each of the 256 threads moves 8 values of a tile.
DEVICE half8 load_global(const _Float16* rows, int k, int column, int thread) {
  return *reinterpret_cast<const half8*>(rows + thread / 4 * k + column + thread % 4 * 8);
}

DEVICE void store_lds(Tile& tile, half8 values, int thread) {
  *reinterpret_cast<half8*>(&tile[thread / 4][thread % 4 * 8]) = values;
}

// One lane's share of a 16 x 16 operand.
DEVICE half4 load_fragment(const Tile& tile, int row, int column, int lane) {
  return *reinterpret_cast<const half4*>(&tile[row + lane % 16][column + lane / 16 * 4]);
}

DEVICE void sync_workgroup() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

DEVICE void multiply(float4 (&sums)[2][2], const Tile& a, const Tile& b, int row, int column,
                     int lane) {
  for (int depth = 0; depth < STEP; depth += 16) {
    for (int i = 0; i < 2; ++i) {
      half4 left = load_fragment(a, row + 16 * i, depth, lane);
      for (int j = 0; j < 2; ++j) {
        half4 right = load_fragment(b, column + 16 * j, depth, lane);
        sums[i][j] = __builtin_amdgcn_mfma_f32_16x16x16f16(left, right, sums[i][j], 0, 0, 0);
      }
    }
  }
}

DEVICE void store_result(float* c, int n, const float4 (&sums)[2][2], int lane) {
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 2; ++j)
      for (int r = 0; r < 4; ++r)
        c[(16 * i + lane / 16 * 4 + r) * n + 16 * j + lane % 16] = sums[i][j][r];
}

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void gemm(
    const _Float16* __restrict a, const _Float16* __restrict b, float* __restrict c, int n, int k) {
  __attribute__((shared, aligned(16))) Tile a_tile, b_tile;
  const int thread = __builtin_amdgcn_workitem_id_x();
  const int lane = thread % 64, row = thread / 128 * 32, column = thread / 64 % 2 * 32;
  const long top = __builtin_amdgcn_workgroup_id_y() * TILE;
  const long left = __builtin_amdgcn_workgroup_id_x() * TILE;
  a += top * k;
  b += left * k;
  __builtin_assume(k >= STEP);

  float4 sums[2][2] = {};
#ifdef PREFETCH
  half8 a_values = load_global(a, k, 0, thread);
  half8 b_values = load_global(b, k, 0, thread);
#endif
  for (int step = 0; step < k; step += STEP) {
#ifndef PREFETCH
    half8 a_values = load_global(a, k, step, thread);
    half8 b_values = load_global(b, k, step, thread);
#endif
    store_lds(a_tile, a_values, thread);
    store_lds(b_tile, b_values, thread);
#ifdef PREFETCH
    const int next = step + STEP < k ? step + STEP : step;
    a_values = load_global(a, k, next, thread);
    b_values = load_global(b, k, next, thread);
#endif
    sync_workgroup();
    multiply(sums, a_tile, b_tile, row, column, lane);
    sync_workgroup();
  }
  store_result(c + (top + row) * n + left + column, n, sums, lane);
}
