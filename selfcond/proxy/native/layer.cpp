// This is a decoder layer of Llama's kind, less its attention: `enter` comes before that, and `leave` after it.
// layer.py compiles it with the model's WIDTH, its INNER width, its HEADS, the width of a HEAD, and its norms' EPSILON.
// SLICE rows of a weight stay in the cache while all the blocks pass them.

#include "tiles.h"

struct Heads { // This says how to make the queries, the keys or the values. A step that is left out is null.
    long count;
    const float *weight, *bias, *norm;
    const float (*cos)[HEAD], (*sin)[HEAD];
    float *output; // [count, tokens, HEAD]
};

template <long COUNT> static void normalise(Row (&output)[COUNT], const Row (&input)[COUNT], const float *weight) {
    Row scale = {};
    EACH(d, COUNT) EACH(v, VECTORS) scale[v] += input[d][v] * input[d][v];
    EACH(t, BLOCK) LANE(scale, t) = 1 / sqrtf(LANE(scale, t) / COUNT + EPSILON);
    EACH(d, COUNT) EACH(v, VECTORS) output[d][v] = input[d][v] * scale[v] * weight[d];
}

static void rotate(float *__restrict head, const float *cos, const float *sin) {
    EACH(d, HEAD / 2) {
        float a = head[d], b = head[d + HEAD / 2];
        head[d] = a * cos[d] - b * sin[d];
        head[d + HEAD / 2] = b * cos[d] + a * sin[d];
    }
}

static Floats silu(Floats x) {
    Floats small = power_of_two(larger(x, -x) * (float)-M_LOG2E);
    return x * (x > 0 ? Floats{} + 1 : small) / (1 + small);
}

static void make(Heads heads, const Row (*states)[WIDTH], long tokens) {
#pragma omp for collapse(2) schedule(dynamic, 4) nowait
    EACH(h, heads.count) EACH(b, blocks_for(tokens)) {
        Row head[HEAD];
        project(head, heads.weight, h * HEAD, states[b]);
        if (heads.bias) EACH(d, HEAD) EACH(v, VECTORS) head[d][v] += heads.bias[h * HEAD + d];
        if (heads.norm) normalise(head, head, heads.norm);
        float *output = heads.output + h * tokens * HEAD;
        store(head, places(output, HEAD, b, tokens));
        if (heads.cos)
            for (long t = b * BLOCK; t < least(tokens, (b + 1) * BLOCK); t++)
                rotate(output + t * HEAD, heads.cos[t], heads.sin[t]);
    }
}

// Normalise the states, and make the heads that attention takes. `input` is [tokens, WIDTH].
extern "C" void enter(const float *input, const float *norm, Heads queries, Heads keys, Heads values, long tokens,
                      int threads) {
    auto states = room<Row[WIDTH]>(blocks_for(tokens));
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        EACH(b, blocks_for(tokens)) {
            load(states[b], places(input, WIDTH, b, tokens));
            normalise(states[b], states[b], norm);
        }
        make(queries, states, tokens);
        make(keys, states, tokens);
        make(values, states, tokens);
    }
}

// Add mix(attended) to the states, and then down(silu(gate(x)) * up(x)), where x is the normalised states.
// `input` and `output` are [tokens, WIDTH], and `attended` is [tokens, HEADS * HEAD].
extern "C" void leave(const float *input, const float *attended, const float *mix, const float *norm, const float *gate,
                      const float *up, const float *down, float *output, long tokens, int threads) {
    struct Block {
        Row states[WIDTH], attended[HEADS * HEAD], normed[WIDTH], inner[INNER];
    };
    long count = blocks_for(tokens);
    auto blocks = room<Block>(count);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        EACH(b, count) {
            load(blocks[b].states, places(input, WIDTH, b, tokens));
            load(blocks[b].attended, places(attended, HEADS * HEAD, b, tokens));
        }
#pragma omp for collapse(2) schedule(dynamic, 8)
        for (long first = 0; first < WIDTH; first += SLICE) EACH(b, count) {
            Row sums[SLICE];
            project(sums, mix, first, blocks[b].attended);
            EACH(d, SLICE) EACH(v, VECTORS) blocks[b].states[first + d][v] += sums[d][v];
        }
#pragma omp for
        EACH(b, count) normalise(blocks[b].normed, blocks[b].states, norm);

#pragma omp for collapse(2) schedule(dynamic, 8)
        for (long first = 0; first < INNER; first += SLICE) EACH(b, count) {
            Row gates[SLICE], ups[SLICE];
            project(gates, gate, first, blocks[b].normed);
            project(ups, up, first, blocks[b].normed);
            EACH(d, SLICE) EACH(v, VECTORS) blocks[b].inner[first + d][v] = silu(gates[d][v]) * ups[d][v];
        }
#pragma omp for collapse(2) schedule(dynamic, 8)
        for (long first = 0; first < WIDTH; first += SLICE) EACH(b, count) {
            Row sums[SLICE];
            project(sums, down, first, blocks[b].inner);
            EACH(d, SLICE) EACH(v, VECTORS) sums[d][v] += blocks[b].states[first + d][v];
            store(sums, places(output + first, WIDTH, b, tokens));
        }
    }
}
