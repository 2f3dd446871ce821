"""Hint settings, such as `words:ratio=0.3,draws=10`: a way to draw hints, and to reduce token gains."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from selfcond.errors import UsageError
from selfcond.method import estimator, families
from selfcond.method.estimator import LogProbs
from selfcond.method.families import Draw, Material

DEFAULT = "words"
_LARGEST = 10_000


@dataclass(frozen=True)
class Family:
    hint: Callable[..., str] | None  # `beyond` draws none
    defaults: str
    needs_weights: bool = False
    needs_baseline: bool = False
    gain: Callable[[LogProbs, LogProbs], float] = estimator.gain


FAMILIES = {
    "words": Family(families.words, "ratio=0.3,draws=10"),
    "cover": Family(families.cover, "ratio=0.3,draws=3"),
    "ngrams": Family(families.ngrams, "ratio=0.3,draws=10,span=3"),
    "prefix": Family(families.prefix, "ratio=0.3"),
    "suffix": Family(families.suffix, "ratio=0.3"),
    "surprisal": Family(families.surprisal, "ratio=0.3,span=1", needs_baseline=True),
    "keywords": Family(families.keywords, "ratio=0.3", needs_weights=True),
    "sentences": Family(families.sentences, "count=3", needs_weights=True),
    "beyond": Family(None, "cap=2,opening=64"),
}


@dataclass(frozen=True)
class Method:
    name: str  # in full, and the same however it was typed
    family: Family
    draws: int
    options: dict[str, int | Fraction]

    @classmethod
    def parse(cls, setting: str) -> "Method":
        name, _, given = (part.strip() for part in setting.partition(":"))
        if name not in FAMILIES:
            raise UsageError(f"--hints {setting}: there is no such family. Choose from {', '.join(FAMILIES)}.")
        family = FAMILIES[name]
        defaults, chosen = _pairs(family.defaults), _pairs(given)
        if unknown := chosen.keys() - defaults.keys():
            raise UsageError(f"--hints {setting}: {name} takes {', '.join(defaults)}, not {min(unknown)}.")
        values = {key: _number(setting, key, text) for key, text in (defaults | chosen).items()}
        full_name = f"{name}:" + ",".join(f"{key}={value.normalize():f}" for key, value in values.items())
        draws = int(values.pop("draws", 1 if family.hint else 0))
        return cls(full_name, family, draws, {k: Fraction(v) if k == "ratio" else int(v) for k, v in values.items()})

    @property
    def opening_tokens(self) -> int:
        """About how many tokens are read again without the paper. Half of a review's tokens carry content."""
        return 2 * int(self.options.get("opening", 0))

    def hints(self, material: Material, seed: int) -> list[str]:
        """One hint for each draw. They depend on nothing but the seed, the setting and the review."""
        assert self.family.hint
        digest = hashlib.sha256(f"{seed}\0{self.name}\0{material.target.review}".encode()).digest()
        return [self.family.hint(material, Draw(digest, number), **self.options) for number in range(self.draws)]


def _pairs(text: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in text.split(",") if pair.strip()]
    found = {key.strip(): value.strip() for key, _, value in pairs}
    if len(found) < len(pairs):
        raise UsageError(f"--hints: {text} sets one key twice. Repeat --hints for several settings.")
    return found


def _number(setting: str, key: str, text: str) -> Decimal:
    try:
        value = Decimal(text)
        if (0 < value <= 1) if key == "ratio" else (1 <= value <= _LARGEST and value % 1 == 0):
            return value
    except InvalidOperation:
        pass
    wanted = "a number above 0 and at most 1" if key == "ratio" else f"a whole number from 1 to {_LARGEST:,}"
    raise UsageError(f"--hints {setting}: {key} must be {wanted}.")
