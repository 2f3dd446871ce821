"""What the benchmark scores, and with which model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedModel

from selfcond.method import catalogue, pieces
from selfcond.method.loop import rehearse
from selfcond.method.pieces import Context, Tokens
from selfcond.method.requests import Request
from selfcond.method.score import Case
from selfcond.proxy import loading

RANDOM_8B = "random-llama-8b"
CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LLAMA_8B = {
    "vocab_size": 128_256,
    "hidden_size": 4096,
    "intermediate_size": 14_336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 131_072,
    "tie_word_embeddings": False,
}


@dataclass(frozen=True)
class Workload:
    """One paper and its reviews, as random tokens: what they say makes no difference to the time."""

    method: str
    paper_tokens: int
    review_tokens: int = 600
    reviews: int = 4

    def requests(self, vocabulary: int) -> list[list[Request]]:
        """For each review, all that the method asks about it."""
        random, tokenizer = np.random.default_rng(0), _Numerals()
        context = Context(tuple(random.integers(vocabulary, size=self.paper_tokens).tolist()), self.paper_tokens)
        paperless = pieces.context(tokenizer, None, "", pieces.INSTRUCTION, 0)
        reviews = random.integers(vocabulary, size=(self.reviews, self.review_tokens))
        targets = (pieces.target(tokenizer, tokenizer.decode(ids), len(ids)) for ids in reviews)
        score = catalogue.parse(self.method)
        return [rehearse(score, Case(context, paperless, target, tokenizer, weights={})) for target in targets]


class _Numerals:
    """A tokenizer for any vocabulary: a number is the token of that id, and any other word or mark is token 0."""

    def ids(self, text: str, special: bool = False) -> list[int]:
        return self.tokens(text).ids

    def tokens(self, text: str) -> Tokens:
        found = list(re.finditer(r"(\d+)|\w+|[^ ]", text))
        return Tokens([int(match[1] or 0) for match in found], [match.span() for match in found])

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(map(str, ids))


def load(model: str, dtype: str, device: str) -> PreTrainedModel:
    if model != RANDOM_8B:
        return loading.load_model(loading.find(model), dtype, device)
    torch.manual_seed(0)
    with torch.device(device):
        return AutoModelForCausalLM.from_config(LlamaConfig.from_dict(LLAMA_8B), dtype=getattr(torch, dtype)).eval()
