// Scoring's kernels work on blocks of tokens, and each lane of a vector is one token. No sum then runs across lanes,
// keys, values and weights are read where they lie, and one small product in registers does nearly all the work.

#include <math.h>
#include <memory>

#ifdef __AVX512F__
const int LANES = 16;
#else
const int LANES = 8;
#endif
const int ROWS = 4, VECTORS = 3; // A product of this size fills the 16 registers of AVX2.
const int BLOCK = VECTORS * LANES;
const int CACHE_LINE = 16; // numbers

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int Ints __attribute__((vector_size(4 * LANES)));
typedef Floats Row[VECTORS]; // one number for each token of a block

#define EACH(i, count) for (long i = 0; i < (count); i++)
#define LANE(row, token) (row)[(token) / LANES][(token) % LANES]

static long least(long a, long b) { return a < b ? a : b; }
static Floats larger(Floats a, Floats b) { return a > b ? a : b; }
static long blocks_for(long tokens) { return (tokens + BLOCK - 1) / BLOCK; }

// Give the token in a block's lane. The last token fills the lanes that are left over.
static long token_in(long block, long lane, long tokens) { return least(block * BLOCK + lane, tokens - 1); }

// Give the place of each lane's numbers in `data`, where the tokens lie `stride` numbers apart.
template <class Number> static auto places(Number *data, long stride, long block, long tokens) {
    return [=](long lane) { return data + token_in(block, lane, tokens) * stride; };
}

template <long COUNT, class Places> static void load(Row (&block)[COUNT], Places at) {
    EACH(t, BLOCK) EACH(d, COUNT) LANE(block[d], t) = at(t)[d];
}

template <long COUNT, class Places> static void store(const Row (&block)[COUNT], Places at) {
    EACH(t, BLOCK) EACH(d, COUNT) at(t)[d] = LANE(block[d], t);
}

// Give working memory. It is kept for the next call, because each fresh page would cost a fault.
template <class Item> static Item *room(long count) {
    static thread_local std::unique_ptr<Item[]> kept;
    static thread_local long size = 0;
    if (size < count) kept.reset(new Item[size = count]);
    return kept.get();
}

const float ROUNDER = 0x1.8p23f; // Adding this to a number under 2^22 leaves the nearest whole one in the lowest bits.
static Floats rounded(Floats x) { return x + ROUNDER - ROUNDER; }

// Give 2^(x - top) to within rounding, where `top` is whole and no less than rounded(x).
// It stops at 2^-100, so that no product is subnormal.
static Floats power_of_two(Floats x, Floats top = Floats{}) {
    Floats rounder = ROUNDER + 127 - top; // A float's exponent is stored with 127 added.
    x = larger(top - 100, x);
    Floats whole = x + rounder, f = x - (whole - rounder);
    Floats series = (1.326472e-3f * f + 9.671513e-3f) * f + 5.550734e-2f;
    series = ((series * f + 2.402224e-1f) * f + 6.931470e-1f) * f + 1;
    return series * (Floats)((Ints)whole << 23);
}

// Set sums[r] to the sum over n of numbers[r * ACROSS + n * ALONG] * rows[n].
template <long ACROSS, long ALONG>
static inline void product(Row sums[ROWS], const float *numbers, const Row *rows, long count) {
    Row found[ROWS] = {};
#pragma GCC unroll 4
    EACH(n, count) EACH(r, ROWS) EACH(v, VECTORS) found[r][v] += numbers[r * ACROSS + n * ALONG] * rows[n][v];
    EACH(r, ROWS) EACH(v, VECTORS) sums[r][v] = found[r][v];
}

// Multiply a block by COUNT rows of a weight, from `first` on.
template <long COUNT, long COLUMNS>
static void project(Row (&sums)[COUNT], const float *weight, long first, const Row (&block)[COLUMNS]) {
    for (long d = 0; d < COUNT; d += ROWS)
        product<COLUMNS, 1>(sums + d, weight + (first + d) * COLUMNS, block, COLUMNS);
}
