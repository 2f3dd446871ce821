// This is attention for one new token of each request, whose keys and values are read in their pages of a cache.
// paged.py compiles it with the model's HEADS, the GROUPS of them that share keys, their WIDTH, and the size of a PAGE.

#include "tiles.h"

typedef float Page[PAGE][GROUPS][WIDTH];
typedef float Token[HEADS][WIDTH];
const int SHARING = HEADS / GROUPS;

static float dot(const float *a, const float *b) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    EACH(d, WIDTH) sum += a[d] * b[d];
    return sum;
}

// Each request has `columns` places in the `table` of its pages, and sees them up to its position.
extern "C" void attend(const Token *query, const Page *keys, const Page *values, const long *table,
                       const long *positions, Token *output, long requests, long columns, float scale, int threads) {
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    EACH(request, requests) {
        Token sums = {};
        float weights[HEADS][PAGE], peak[HEADS], total[HEADS] = {};
        EACH(h, HEADS) peak[h] = -INFINITY;
        EACH(column, positions[request] / PAGE + 1) {
            long page = table[request * columns + column], count = least(PAGE, positions[request] + 1 - column * PAGE);
            EACH(k, count) {
                EACH(h, HEADS) weights[h][k] = scale * dot(query[request][h], keys[page][k][h / SHARING]);
                EACH(g, GROUPS) for (long d = 0; d < WIDTH; d += CACHE_LINE) __builtin_prefetch(values[page][k][g] + d);
            }
            EACH(h, HEADS) {
                float before = peak[h];
                EACH(k, count) peak[h] = weights[h][k] > peak[h] ? weights[h][k] : peak[h];
                float fading = expf(before - peak[h]); // What was summed so far shrinks by this.
                total[h] *= fading;
                EACH(d, WIDTH) sums[h][d] *= fading;
                EACH(k, count) total[h] += weights[h][k] = expf(weights[h][k] - peak[h]);
                EACH(k, count) EACH(d, WIDTH) sums[h][d] += weights[h][k] * values[page][k][h / SHARING][d];
            }
        }
        EACH(h, HEADS) EACH(d, WIDTH) output[request][h][d] = sums[h][d] / total[h];
    }
}
