// This is a layer's gated feed-forward network: down(silu(gate(x)) * up(x)).
// feed_forward.py compiles it with the layer's WIDTH and its INNER width, which are multiples of SLICE.

#include "tiles.h"

const int SLICE = 32; // These rows of a weight stay in the cache while all the blocks pass them.

static Floats silu(Floats x) {
    Floats small = power_of_two(larger(x, -x) * (float)-M_LOG2E);
    return x * (x > 0 ? Floats{} + 1 : small) / (1 + small);
}

// Multiply a block by ROWS rows of a weight, which has `count` columns.
static inline void project(Row sums[ROWS], const float *weight, long first, const Row *block, long count) {
    const float *numbers[ROWS];
    EACH(r, ROWS) numbers[r] = weight + (first + r) * count;
    product(sums, numbers, 1, block, count);
}

// `input` and `output` are [tokens, WIDTH]. `room` has space for WIDTH + INNER rows of each block.
extern "C" void feed_forward(const float *input, const float *gate, const float *up, const float *down, float *output,
                             Row *room, long tokens, int threads) {
    long blocks = (tokens + BLOCK - 1) / BLOCK;
    auto states = (Row(*)[WIDTH])room;
    auto inner = (Row(*)[INNER])(states + blocks);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        EACH(b, blocks) EACH(t, BLOCK) EACH(d, WIDTH)
            LANE(states[b][d], t) = input[least(b * BLOCK + t, tokens - 1) * WIDTH + d];

#pragma omp for collapse(2) schedule(dynamic, 8)
        EACH(slice, INNER / SLICE) EACH(b, blocks) for (long d = slice * SLICE; d < (slice + 1) * SLICE; d += ROWS) {
            Row gates[ROWS], ups[ROWS];
            project(gates, gate, d, states[b], WIDTH);
            project(ups, up, d, states[b], WIDTH);
            EACH(r, ROWS) EACH(v, VECTORS) inner[b][d + r][v] = silu(gates[r][v]) * ups[r][v];
        }

#pragma omp for collapse(2) schedule(dynamic, 8)
        EACH(slice, WIDTH / SLICE) EACH(b, blocks) for (long d = slice * SLICE; d < (slice + 1) * SLICE; d += ROWS) {
            Row sums[ROWS];
            project(sums, down, d, inner[b], INNER);
            EACH(t, least(BLOCK, tokens - b * BLOCK)) EACH(r, ROWS)
                output[(b * BLOCK + t) * WIDTH + d + r] = LANE(sums[r], t);
        }
    }
}
