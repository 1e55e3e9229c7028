"""A pretrained transformer over overlapping windows. Its configuration and tokenizer go into the archive."""

import random
from itertools import chain
from pathlib import Path
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.modules import TokenEmbedder
from transformers import AutoConfig, AutoModel, AutoTokenizer

from clinical_ie.documents.words import stable_hash
from clinical_ie.features.array_indexer import ArrayIndexer
from clinical_ie.features.resources import archived, has_trained_weights
from clinical_ie.nn.spans import span_means
from clinical_ie.nn.speed import ByteDropout, bf16_where_fast, round_up

_WINDOWS_AT_ONCE = 16


def _load(model_name: str, serialization_dir: Optional[str]) -> tuple[Any, Any]:
    """The tokenizer and the configuration."""

    def write(folder: Path) -> None:
        AutoTokenizer.from_pretrained(model_name).save_pretrained(folder)
        AutoConfig.from_pretrained(model_name).save_pretrained(folder)

    def read(folder: Path) -> tuple[Any, Any]:
        return AutoTokenizer.from_pretrained(str(folder)), AutoConfig.from_pretrained(str(folder))

    return archived(serialization_dir, f"transformer-{stable_hash(model_name):08x}", write, read)


@TokenIndexer.register("windowed_transformer")
class TransformerIndexer(ArrayIndexer):
    """The word pieces of all tokens in one row of any length, and how many each token has: at least one."""

    def __init__(self, model_name: str, serialization_dir: Optional[str] = None) -> None:
        super().__init__()
        self._tokenizer, _ = _load(model_name, serialization_dir)
        self._known: dict[str, list[int]] = {}

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
        if len(self._known) > 1 << 16:
            self._known.clear()
        # A marker such as `[doctor]` reads `doctor:`, as in the dialogue that the transformer was trained on.
        words = [token.text if token.idx is not None else token.text.strip("[]") + ":" for token in tokens]
        if new := list(set(words).difference(self._known)):
            spaced = [" " + word.encode("utf-8", "replace").decode() for word in new]
            encoded = self._tokenizer(spaced, add_special_tokens=False, verbose=False)["input_ids"]
            self._known.update((word, ids or [self._tokenizer.unk_token_id]) for word, ids in zip(new, encoded))
        pieces = [self._known[word] for word in words]
        return {
            "pieces": np.fromiter(chain.from_iterable(pieces), dtype=np.int64),
            "piece_counts": np.fromiter(map(len, pieces), dtype=np.int64),
        }


def plan_windows(length: int, size: int, overlap: int, shift: int = 0) -> list[tuple[int, int, int, int]]:
    """
    Windows of at most `size` pieces as (start, end, first kept, end of kept). The kept parts tile the row, and each
    has half the overlap as context on both sides. `shift` shortens the first window of a row that needs several.
    """
    windows: list[tuple[int, int, int, int]] = []
    kept = 0
    while kept < length:
        start = max(0, min(kept - overlap // 2, length - size))
        end = min(start + size, length)
        keep_until = length if end == length else end - overlap // 2 - (0 if windows else shift)
        windows.append((start, end, kept, keep_until))
        kept = keep_until
    return windows


@TokenEmbedder.register("windowed_transformer")
class TransformerEmbedder(TokenEmbedder):
    """
    A token is the mean of its pieces. Nothing is truncated: a row runs as windows of `window` pieces that share
    `overlap`. Training shares only `training_overlap`, and cuts in new places each time. The word-piece table stays
    frozen, which keeps unseen words where pre-training put them and leaves no trace of which ones the text had.
    """

    def __init__(
        self,
        model_name: str,
        window: int = 128,
        overlap: int = 48,
        training_overlap: int = 8,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__()
        tokenizer, config = _load(model_name, serialization_dir)
        template = tokenizer.build_inputs_with_special_tokens([-1])
        self._prefix, self._suffix = template[: template.index(-1)], template[template.index(-1) + 1 :]
        self._padding = tokenizer.pad_token_id or 0
        self._size = window - len(template) + 1
        self._overlap, self._training_overlap = overlap, training_overlap
        if not max(overlap, training_overlap) < self._size or window > tokenizer.model_max_length:
            raise ConfigurationError("`window` must be longer than the overlaps, and within the transformer's limit")
        # On a CPU, the fused attention kernel has a slow backward pass.
        config._attn_implementation = "eager"
        if hasattr(config, "attention_probs_dropout_prob"):
            config.attention_probs_dropout_prob = 0.0  # It would take a fifth of the training time.
        if has_trained_weights(serialization_dir):
            self.transformer = AutoModel.from_config(config)
        else:
            self.transformer = AutoModel.from_pretrained(model_name, config=config)
        self.transformer.train().get_input_embeddings().requires_grad_(False)
        for module in list(self.transformer.modules()):
            for name, child in module.named_children():
                if isinstance(child, torch.nn.Dropout):
                    setattr(module, name, ByteDropout(child.p))

    def get_output_dim(self) -> int:
        return self.transformer.config.hidden_size

    def forward(self, pieces: torch.Tensor, piece_counts: torch.Tensor) -> torch.Tensor:
        overlap = self._training_overlap if self.training else self._overlap
        windows, kept = [], []
        for row, length in zip(pieces.tolist(), piece_counts.sum(1).tolist()):
            shift = random.randrange(self._size - overlap) if self.training else 0
            for start, end, first, until in plan_windows(length, self._size, overlap, shift):
                windows.append([*self._prefix, *row[start:end], *self._suffix])
                kept.append((first - start + len(self._prefix), until - start + len(self._prefix)))
        # Shape: (pieces of all rows, dim)
        states = torch.cat(
            [
                self._encode(windows[at : at + _WINDOWS_AT_ONCE], kept[at : at + _WINDOWS_AT_ONCE], pieces.device)
                for at in range(0, len(windows), _WINDOWS_AT_ONCE)
            ]
        )
        present = piece_counts > 0
        ends = piece_counts[present].cumsum(0)
        embedded = states.new_zeros(*present.shape, states.size(1))
        embedded[present] = span_means(states, ends - piece_counts[present], ends - 1)
        return embedded

    def _encode(self, windows: list[list[int]], kept: list[tuple[int, int]], device: torch.device) -> torch.Tensor:
        width = min(round_up(max(map(len, windows))), self._size + len(self._prefix) + len(self._suffix))
        ids = torch.tensor([window + [self._padding] * (width - len(window)) for window in windows], device=device)
        columns = torch.arange(width, device=device)
        mask = columns < torch.tensor(list(map(len, windows)), device=device)[:, None]
        with bf16_where_fast(self.training, device):
            states = self.transformer(input_ids=ids, attention_mask=mask.long())[0]
        first, until = torch.tensor(kept, device=device).T[..., None]
        positions = ((columns >= first) & (columns < until)).flatten().nonzero()[:, 0]
        return states.flatten(0, 1).index_select(0, positions).float()
