// Included, so that inline stacks cross from one file to another.
#define DEVICE __attribute__((device))
#define KERNEL __attribute__((global))
#define INLINE DEVICE __attribute__((always_inline)) inline

typedef float float4 __attribute__((ext_vector_type(4)));

namespace tile {

template <typename T, unsigned N> struct Array {
  T items[N];
  INLINE T &operator[](int index) { return items[index]; }
};

template <long N, bool Exact> struct Constant {
  INLINE operator long() const { return N; }
};

template <int N, typename F> INLINE void repeat(F &&step) {
#pragma unroll
  for (int i = 0; i < N; ++i)
    step(i);
}

template <typename... Ts> INLINE float sum(Ts... values) { return (float(values) + ...); }

INLINE float horizontal(float4 v) { return sum(v.x * v.y, v.z * v.w); }

} // namespace tile
