// This is attention, computed tile by tile as in FlashAttention (Dao et al.).
// attention.py compiles it with a head's WIDTH, which is a multiple of ROWS.

#include "tiles.h"

const int KEYS = 256; // The weights of a tile of this size stay in the nearest cache.

struct Tensor { // [tokens, heads, WIDTH]
    const float *data;
    long tokens, heads, token_stride, head_stride;
    const float *at(long token, long head) const { return data + token * token_stride + head * head_stride; }
};

// Attend with one head's block of queries, from `first` on. Logits are in base 2.
static void attend_block(Tensor query, Tensor key, Tensor value, float scale, bool causal, long head, long first,
                         float *output, float *lse) {
    long count = least(BLOCK, query.tokens - first), group = head / (query.heads / key.heads);
    long visible = causal ? first + count : key.tokens;
    auto keys = (const float(*)[WIDTH])key.at(0, group), values = (const float(*)[WIDTH])value.at(0, group);
    Row queries[WIDTH], outputs[WIDTH] = {}, weights[KEYS], peak, total = {};
    Ints last[VECTORS]; // key that each query sees
    EACH(v, VECTORS) peak[v] = Floats{} - INFINITY;
    EACH(q, BLOCK) LANE(last, q) = causal ? least(first + q, visible - 1) : visible - 1;
    EACH(q, BLOCK) EACH(d, WIDTH) LANE(queries[d], q) = query.at(first + least(q, count - 1), head)[d] * scale;
    float ending[ROWS][WIDTH]; // A product takes ROWS keys, so the last few are filled up here.
    EACH(r, ROWS) EACH(d, WIDTH) ending[r][d] = keys[least(visible / ROWS * ROWS + r, visible - 1)][d];

    for (long start = 0; start < visible; start += KEYS) {
        long tile = least(KEYS, visible - start);
        Row fading; // What was summed so far shrinks by this, because a larger logit has come.
        EACH(v, VECTORS) fading[v] = peak[v];
        for (int k = start; k < start + tile; k += ROWS) {
            Row logits[ROWS];
            EACH(line, ROWS * WIDTH / CACHE_LINE) __builtin_prefetch(values[k] + line * CACHE_LINE);
            product<WIDTH, 1>(logits, k + ROWS <= visible ? keys[k] : ending[0], queries, WIDTH);
            if (k + ROWS > LANE(last, 0))
                EACH(r, ROWS) EACH(v, VECTORS) logits[r][v] = k + (int)r <= last[v] ? logits[r][v] : -INFINITY;
            EACH(r, ROWS) EACH(v, VECTORS) peak[v] = larger(peak[v], weights[k - start + r][v] = logits[r][v]);
        }
        EACH(v, VECTORS) peak[v] = rounded(peak[v]);
        EACH(v, VECTORS) total[v] *= fading[v] = power_of_two(fading[v], peak[v]);
        EACH(k, tile) EACH(v, VECTORS) total[v] += weights[k][v] = power_of_two(weights[k][v], peak[v]);

        for (long d = 0; d < WIDTH; d += ROWS) {
            Row sums[ROWS];
            product<1, WIDTH>(sums, values[start] + d, weights, tile);
            EACH(r, ROWS) EACH(v, VECTORS) outputs[d + r][v] = outputs[d + r][v] * fading[v] + sums[r][v];
        }
    }

    EACH(d, WIDTH) EACH(v, VECTORS) outputs[d][v] /= total[v];
    EACH(q, count) {
        long at = (first + q) * query.heads + head;
        EACH(d, WIDTH) output[at * WIDTH + d] = LANE(outputs[d], q);
        lse[at] = LANE(peak, q) * M_LN2 + log(LANE(total, q));
    }
}

// Each head's keys lie together, and so do its values. `output` is [tokens, heads, WIDTH], and `lse` [tokens, heads].
extern "C" void attend(Tensor query, Tensor key, Tensor value, float scale, int causal, int threads, float *output,
                       float *lse) {
    long blocks = (query.tokens + BLOCK - 1) / BLOCK;
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads)
    EACH(head, query.heads) EACH(block, blocks)
        attend_block(query, key, value, scale * M_LOG2E, causal, head, block * BLOCK, output, lse);
}
