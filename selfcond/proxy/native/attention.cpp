// This is attention, computed tile by tile as in FlashAttention (Dao et al.).
// attention.py compiles it with a head's WIDTH, which is a multiple of ROWS.

#include "tiles.h"

const int KEYS = 256; // The weights of a tile of this size stay in the nearest cache.

struct Tensor { // [tokens, heads, WIDTH]
    const float *data;
    long tokens, heads, token_stride, head_stride;
    const float *at(long token, long head) const { return data + token * token_stride + head * head_stride; }
};

// Attend with one block of queries. The heads that share a group's keys count as further queries, so that few lanes
// are left over. Logits are in base 2.
static void attend_block(Tensor query, Tensor key, Tensor value, float scale, bool causal, long group, long block,
                         float *output, float *lse) {
    long sharing = query.heads / key.heads, token[BLOCK], head[BLOCK];
    Ints last[VECTORS]; // the last key that each query sees
    EACH(q, BLOCK) {
        long index = token_in(block, q, query.tokens * sharing);
        token[q] = index / sharing;
        head[q] = group * sharing + index % sharing;
        LANE(last, q) = causal ? token[q] : key.tokens - 1;
    }
    long visible = LANE(last, BLOCK - 1) + 1;
    auto keys = (const float(*)[WIDTH])key.at(0, group), values = (const float(*)[WIDTH])value.at(0, group);
    Row queries[WIDTH], outputs[WIDTH] = {}, weights[KEYS], peak, total = {};
    load(queries, [&](long q) { return query.at(token[q], head[q]); });
    EACH(d, WIDTH) EACH(v, VECTORS) queries[d][v] *= scale;
    EACH(v, VECTORS) peak[v] = Floats{} - INFINITY;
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
            if (k + ROWS > LANE(last, 0)) // Some query must not see all of these keys.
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
    store(outputs, [&](long q) { return output + (token[q] * query.heads + head[q]) * WIDTH; });
    EACH(q, BLOCK) lse[token[q] * query.heads + head[q]] = LANE(peak, q) * M_LN2 + log(LANE(total, q));
}

// Each head's keys lie together, and so do its values. `output` is [tokens, heads, WIDTH], and `lse` [tokens, heads].
extern "C" void attend(Tensor query, Tensor key, Tensor value, float scale, int causal, int threads, float *output,
                       float *lse) {
    long blocks = blocks_for(query.tokens * query.heads / key.heads);
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads)
    EACH(group, key.heads) for (long block = blocks - 1; block >= 0; block--) // The longest work comes first.
        attend_block(query, key, value, scale * M_LOG2E, causal, group, block, output, lse);
}
