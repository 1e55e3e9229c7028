"""What a pretrained transformer knows of single words, at the cost of a table lookup."""

from typing import Optional

import torch
from allennlp.modules import TokenEmbedder
from transformers import AutoModel, AutoTokenizer

from clinical_ie.features.hashed import word_key
from clinical_ie.features.resources import has_trained_weights
from clinical_ie.nn.speed import bf16_where_fast

_NO_KEY = 1 << 32


@TokenEmbedder.register("distilled_words")
class DistilledWords(TokenEmbedder):
    """
    Fixed vectors for the first `max_words` whole words of a transformer's vocabulary: the leading principal components
    of its output for each word alone. Other words get zeros. It goes with the `hashed` indexer, and stores hashes in
    place of words. Without `model_name`, the vectors are to come from a trained model.
    """

    def __init__(
        self,
        embedding_dim: int,
        model_name: Optional[str] = None,
        max_words: int = 22000,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__()
        self.keys = torch.nn.Parameter(torch.full((max_words + 1,), _NO_KEY), requires_grad=False)
        self.vectors = torch.nn.Parameter(torch.zeros(max_words + 1, embedding_dim), requires_grad=False)
        if model_name and not has_trained_weights(serialization_dir):
            keys, states = _encode_words(model_name, max_words)
            vectors = _principal_components(states, embedding_dim)
            self.keys[: len(keys)], order = keys.sort()
            self.vectors[: len(keys), : vectors.size(1)] = vectors[order]

    def get_output_dim(self) -> int:
        return self.vectors.size(1)

    def forward(self, hashes: torch.Tensor) -> torch.Tensor:
        keys = hashes[..., 0].contiguous()
        rows = torch.searchsorted(self.keys, keys)
        unknown = self.keys[rows] != keys
        return torch.nn.functional.embedding(rows.masked_fill(unknown, len(self.keys) - 1), self.vectors)


@torch.no_grad()
def _encode_words(model_name: str, max_words: int) -> tuple[torch.Tensor, torch.Tensor]:
    tokenizer, model = AutoTokenizer.from_pretrained(model_name), AutoModel.from_pretrained(model_name)
    entries = (tokenizer.decode([number]).strip() for number in range(len(tokenizer)))
    by_key = {word_key(word): word for word in entries if word.isascii() and word.isalpha()}
    words, states = list(by_key.values())[:max_words], []
    for at in range(0, len(words), 512):
        batch = tokenizer(words[at : at + 512], padding=True, return_tensors="pt")
        with bf16_where_fast(True, model.device):
            states.append((model(**batch)[0].float() * batch["attention_mask"][..., None]).sum(1))
    return torch.tensor(list(by_key)[:max_words]), torch.nn.functional.normalize(torch.cat(states))


def _principal_components(states: torch.Tensor, dim: int) -> torch.Tensor:
    centred = states - states.mean(0)
    components = centred @ torch.linalg.svd(centred, full_matrices=False).Vh[:dim].T
    return components / components.std() * 0.3
