// This is the costly part of a model's head: the log-sum-exp of its logits, which are never all stored.
// head.py compiles it with the model's WIDTH, and the size of a SLICE of the vocabulary.

#include "tiles.h"

// `input` is [tokens, WIDTH], and `weight` [slices * SLICE, WIDTH]. `output` is [slices, tokens].
extern "C" void log_sum_exp(const float *input, const float *weight, float *output, long slices, long tokens,
                            int threads) {
    long count = blocks_for(tokens);
    auto blocks = room<Row[WIDTH]>(count);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        EACH(b, count) load(blocks[b], places(input, WIDTH, b, tokens));

#pragma omp for collapse(2) schedule(dynamic, 4)
        EACH(slice, slices) EACH(b, count) {
            Row logits[SLICE], lse;
            project(logits, weight, slice * SLICE, blocks[b]);
            EACH(v, VECTORS) {
                Floats peak = Floats{} - INFINITY, total = {};
                EACH(d, SLICE) peak = larger(peak, logits[d][v] *= (float)M_LOG2E);
                peak = rounded(peak);
                EACH(d, SLICE) total += power_of_two(logits[d][v], peak);
                EACH(t, LANES) lse[v][t] = peak[t] * M_LN2 + logf(total[t]);
            }
            EACH(t, BLOCK) output[slice * tokens + token_in(b, t, tokens)] = LANE(lse, t);
        }
    }
}
