// This is a layer's gated feed-forward network: down(silu(gate(x)) * up(x)).
// feed_forward.py compiles it with the layer's WIDTH and its INNER width, which are multiples of SLICE.

#include "tiles.h"

const int SLICE = 32; // These rows of a weight stay in the cache while all the blocks pass them.

static Floats silu(Floats x) {
    Floats small = power_of_two(larger(x, -x) * (float)-M_LOG2E);
    return x * (x > 0 ? Floats{} + 1 : small) / (1 + small);
}

// Multiply a block by SLICE rows of a weight, from `first` on.
template <long COLUMNS> static void project(Row sums[SLICE], const float *weight, long first, const Row *block) {
    for (long d = 0; d < SLICE; d += ROWS) product<COLUMNS, 1>(sums + d, weight + (first + d) * COLUMNS, block, COLUMNS);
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
        for (long first = 0; first < INNER; first += SLICE) EACH(b, blocks) {
            Row gates[SLICE], ups[SLICE];
            project<WIDTH>(gates, gate, first, states[b]);
            project<WIDTH>(ups, up, first, states[b]);
            EACH(d, SLICE) EACH(v, VECTORS) inner[b][first + d][v] = silu(gates[d][v]) * ups[d][v];
        }

#pragma omp for collapse(2) schedule(dynamic, 8)
        for (long first = 0; first < WIDTH; first += SLICE) EACH(b, blocks) {
            Row sums[SLICE];
            project<INNER>(sums, down, first, inner[b]);
            EACH(t, least(BLOCK, tokens - b * BLOCK)) EACH(d, SLICE)
                output[(b * BLOCK + t) * WIDTH + first + d] = LANE(sums[d], t);
        }
    }
}
