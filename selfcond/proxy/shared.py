"""The fast engine: a context goes through the model once, and every pass is a branch on it."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from selfcond.method.pieces import Context
from selfcond.method.requests import LogProbs, Request
from selfcond.proxy import packing
from selfcond.proxy.attention import Prefix, shared_prefix
from selfcond.proxy.literal import log_probabilities
from selfcond.proxy.packing import Segments


class SharedPrefixEngine:
    """Memory holds the latest call's contexts, one pack of at most `budget` tokens, and logits for an eighth of it."""

    def __init__(self, model: PreTrainedModel, budget: int | None = None) -> None:
        self.model = model
        self._devices = {parameter.device for parameter in model.parameters()}
        self.budget = budget or self._affordable_tokens()
        self._prefixes: dict[Context, Prefix] = {}

    def score(self, requests: Sequence[Request]) -> Iterator[LogProbs]:
        groups: dict[Context, deque[Request]] = defaultdict(deque)
        for request in requests:
            groups[request.context].append(request)
        self._prefixes = {context: prefix for context, prefix in self._prefixes.items() if context in groups}
        answers = {context: self._branch(context, group) for context, group in groups.items()}
        return (next(answers[request.context]) for request in requests)

    @torch.inference_mode()
    def _prefill(self, context: Sequence[int]) -> Prefix:
        prefix = Prefix(len(context))
        segments = Segments.of([len(context)], self._devices)
        self._hidden(torch.tensor(context), torch.arange(len(context)), prefix, segments)
        return prefix

    def _branch(self, context: Context, waiting: deque[Request]) -> Iterator[LogProbs]:
        """When memory runs out, packs shrink and the work goes on."""
        if context not in self._prefixes:
            self._prefixes[context] = self._prefill(context.ids)
        prefix = self._prefixes[context]
        while waiting:
            chosen = self._next_pack(waiting)
            try:
                scored = self._score_pack(prefix, chosen)
            except torch.OutOfMemoryError:
                if len(chosen) == 1:
                    raise
                self.budget = sum(request.branch_tokens for request in chosen) // 2
                waiting.extendleft(reversed(chosen))
            else:
                yield from scored

    def _next_pack(self, waiting: deque[Request]) -> list[Request]:
        chosen = [waiting.popleft()]
        room = self.budget - chosen[0].branch_tokens
        while waiting and (room := room - waiting[0].branch_tokens) >= 0:
            chosen.append(waiting.popleft())
        return chosen

    @torch.inference_mode()
    def _score_pack(self, prefix: Prefix, branches: Sequence[Request]) -> list[LogProbs]:
        pack = packing.pack(branches, prefix.length, self._devices)
        head = self.model.get_output_embeddings()
        targets = pack.targets.to(head.weight.device)
        hidden = self._hidden(pack.ids, pack.positions, prefix, pack.segments)[pack.predictors]
        rows = max(self.budget // 8, 16)
        chunks = zip(hidden.split(rows), targets.split(rows), strict=True)
        scored = torch.cat([log_probabilities(head(states), ids) for states, ids in chunks]).cpu().numpy()
        return np.split(scored, np.cumsum([len(branch.target) for branch in branches[:-1]], dtype=int))

    def _hidden(self, ids: Tensor, positions: Tensor, prefix: Prefix, segments: Segments) -> Tensor:
        with shared_prefix(self.model):
            return self.model.base_model(
                input_ids=ids[None].to(self.model.device),
                position_ids=positions[None].to(self.model.device),
                use_cache=False,
                prefix=prefix,
                segments=segments,
            ).last_hidden_state[0]

    def _affordable_tokens(self) -> int:
        if self.model.device.type != "cuda":
            return 2048
        config = self.model.config
        widest = getattr(config, "intermediate_size", None) or 4 * config.hidden_size
        activations = (4 * widest + 12 * config.hidden_size) * self.model.dtype.itemsize
        logits = 10 * config.vocab_size // 8  # as the head gives them, in float32, and their log-softmax
        free = min(torch.cuda.mem_get_info(device)[0] for device in self._devices)
        # Half is left for the prefix. Past 16,384 tokens the products are too large to gain from growing.
        return int(np.clip(free // 2 // (activations + logits), 512, 16_384))
