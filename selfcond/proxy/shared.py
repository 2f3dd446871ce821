"""In the fast engine, a context goes through the model once, and every pass is a branch on it."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from selfcond.method.pieces import Context
from selfcond.method.requests import LogProbs, Request
from selfcond.proxy import fusing, head, packing
from selfcond.proxy.attention import Attention, Branching, Filling, Prefix, PrefixFilled, shared_prefix
from selfcond.proxy.native import head as native_head
from selfcond.proxy.native import layer as native_layer
from selfcond.proxy.replacing import replaced
from selfcond.proxy.speedups import PLAIN, Speedup

SHORT_CONTEXT = 128  # tokens, which cost less to read again for each pass than in a call of their own


class SharedPrefixEngine:
    """Memory holds the latest call's contexts, and one pack of at most `budget` tokens with a slice of its logits."""

    def __init__(self, model: PreTrainedModel, speedups: Speedup = PLAIN, budget: int | None = None) -> None:
        self.model, self.speedups = model, speedups
        self._devices = {parameter.device for parameter in model.parameters()}
        self.budget = self._full_budget = budget or self._affordable_tokens()
        self._forwards = fusing.forwards(model) if Speedup.FUSED in speedups else {}
        self._forwards |= native_layer.forwards(model) if Speedup.CPU_LAYERS in speedups else {}
        self._head = native_head if Speedup.CPU_LAYERS in speedups else head
        self._prefixes: dict[tuple[Context, Speedup], Prefix] = {}

    def plain(self) -> "SharedPrefixEngine":
        """Give the same engine with no speed-up. Each drops the other's contexts, so the two need no more memory."""
        other = SharedPrefixEngine(self.model, PLAIN, self._full_budget)
        other._prefixes = self._prefixes
        return other

    def score(self, requests: Sequence[Request]) -> Iterator[LogProbs]:
        hosts = self._hosts(requests)
        groups: dict[Context, deque[Request]] = defaultdict(deque)
        for host, request in zip(hosts, requests, strict=True):
            groups[host].append(request)
        for unwanted in self._prefixes.keys() - {(context, self.speedups) for context in groups}:
            del self._prefixes[unwanted]
        answers = {context: self._answer(context, group) for context, group in groups.items()}
        return (next(answers[host]) for host in hosts)

    def _hosts(self, requests: Sequence[Request]) -> list[Context]:
        """Give for each request the context in whose packs it runs."""
        contexts = [request.context for request in requests]
        if Speedup.JOINT_PACKS not in self.speedups or not contexts:
            return contexts
        longest = max(contexts, key=lambda context: len(context.ids))
        return [longest if len(context.ids) <= SHORT_CONTEXT else context for context in contexts]

    @torch.inference_mode()
    def _prefill(self, context: Context) -> Prefix:
        """Read the context in even pieces, of which none is larger than a pack."""
        prefix: Prefix = {}
        ids = torch.tensor(context.ids)
        for positions in torch.arange(len(ids)).tensor_split(math.ceil(len(ids) / self.budget)):
            filling = Filling(prefix, {}, self.model.config.num_hidden_layers, self.speedups)
            with suppress(PrefixFilled):
                self._hidden(ids[positions], positions, filling)
            prefix = filling.prefix
        return prefix

    def _answer(self, context: Context, waiting: deque[Request]) -> Iterator[LogProbs]:
        """When memory runs out, packs shrink and the work goes on. Then they slowly grow again."""
        if (context, self.speedups) not in self._prefixes:
            self._prefixes[context, self.speedups] = self._prefill(context)
        while waiting:
            chosen = self._next_pack(context, waiting)
            try:
                scored = self._score_pack(context, chosen)
            except torch.OutOfMemoryError:
                if len(chosen) == 1:
                    raise
                self.budget = sum(request.branch_tokens for request in chosen) // 2
                waiting.extendleft(reversed(chosen))
            else:
                self.budget = min(self._full_budget, self.budget + 1 + self.budget // 32)
                yield from (scored[request] for request in chosen)

    def _next_pack(self, context: Context, waiting: deque[Request]) -> list[Request]:
        def tokens(request: Request) -> int:
            return request.branch_tokens + (0 if request.context == context else len(request.context.ids))

        chosen = [waiting.popleft()]
        room = self.budget - tokens(chosen[0])
        while waiting and (room := room - tokens(waiting[0])) >= 0:
            chosen.append(waiting.popleft())
        return chosen

    @torch.inference_mode()
    def _score_pack(self, context: Context, requests: Sequence[Request]) -> dict[Request, LogProbs]:
        branches = [request for request in requests if request.context == context]
        riders = [request for request in requests if request.context != context]
        pack = packing.pack(branches, riders, len(context.ids), self._devices)
        weight = self.model.get_output_embeddings().weight
        targets = pack.targets.to(weight.device)
        attention = Branching(self._prefixes[context, self.speedups], pack.segments, pack.branch_tokens, self.speedups)
        hidden = self._hidden(pack.ids, pack.positions, attention)
        scored = self._head.log_probabilities(hidden[pack.predictors], weight, targets).cpu().numpy()
        ends = np.cumsum([len(request.target) for request in branches + riders])
        return dict(zip(branches + riders, np.split(scored, ends[:-1]), strict=True))

    def _hidden(self, ids: Tensor, positions: Tensor, attention: Attention) -> Tensor:
        with shared_prefix(self.model), replaced(self._forwards):
            return self.model.base_model(
                input_ids=ids[None].to(self.model.device),
                position_ids=positions[None].to(self.model.device),
                use_cache=False,
                attention=attention,
            ).last_hidden_state[0]

    def _affordable_tokens(self) -> int:
        if self.model.device.type != "cuda":
            return 1024  # Larger packs leave the processor's cache, and smaller ones slow the products.
        config = self.model.config
        widest = getattr(config, "intermediate_size", None) or 4 * config.hidden_size
        activations = (4 * widest + 12 * config.hidden_size) * self.model.dtype.itemsize
        logits = 10 * head.SLICE  # as the head gives them, in float32, and their log-softmax
        free = min(torch.cuda.mem_get_info(device)[0] for device in self._devices)
        # Half is left for the prefix. Past 16,384 tokens the products are too large to gain from growing.
        return int(np.clip(free // 2 // (activations + logits), 512, 16_384))
