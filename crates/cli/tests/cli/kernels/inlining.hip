// Nested inlining, templates, lambdas, a real call and variables: the cases of a symbolizer.
#include "helpers.h"

DEVICE int table[16] = {3, 1, 4, 1, 5, 9, 2, 6};
namespace tile {
__attribute__((constant)) float weights[4] = {0.5f, 0.25f, 2.0f, 4.0f};
}

INLINE int inner(int x) { return table[x & 15] * x + 7; }

INLINE int outer(int x) {
  int a = inner(x);
  if (a > 100)
    a = inner(a >> 2);
  return a ^ inner(a + 1);
}

namespace {
DEVICE __attribute__((noinline)) float called(float x, int n) {
  for (int i = 0; i < n; ++i)
    x = x * x + outer(i);
  return x;
}
} // namespace

KERNEL void scale(int *numbers, float *out, int n) {
  int id = __builtin_amdgcn_workitem_id_x();
  if (id >= n)
    return;
  numbers[id] = outer(numbers[id]);
  out[id] = id & 1 ? called(out[id], n) : out[id] * tile::weights[id & 3];
}

#ifndef ONE_SECTION
// A template kernel gets an executable section of its own in a relocatable object.
template <typename T, unsigned N>
KERNEL void reduce(tile::Array<tile::Array<T, N>, 2> *in, float4 *out, _Float16 bias) {
  __attribute__((shared)) float partial[64];
  int id = __builtin_amdgcn_workitem_id_x();
  float total = bias;
  tile::repeat<N>([&](int i) {
    tile::repeat<2>([&](auto j) { total += in[id][j][i] * tile::horizontal(out[i]); });
  });
  partial[id & 63] = total * [&] { return out[id].y + tile::Constant<-3, true>{}; }();
  __builtin_amdgcn_s_barrier();
  out[id].x = partial[~id & 63];
}

template KERNEL void reduce(tile::Array<tile::Array<float, 4>, 2> *, float4 *, _Float16);
template KERNEL void reduce(tile::Array<tile::Array<__bf16, 2>, 2> *, float4 *, _Float16);
#endif
