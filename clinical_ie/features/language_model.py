"""ELMo-style embeddings (Peters et al. 2018) from a language model that allennlp-models trained on one's own notes."""

import json
from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.modules import Seq2SeqEncoder, TokenEmbedder
from allennlp.nn.util import masked_flip

from clinical_ie.documents.words import stable_hash
from clinical_ie.features.resources import archived, has_trained_weights


@Seq2SeqEncoder.register("bilm_lstm")
class BilmLstm(Seq2SeqEncoder):
    """Two stacks of residual LSTMs, one a direction. Unlike a BiLSTM's they never meet, so neither sees its target."""

    def __init__(self, size: int, num_layers: int = 2) -> None:
        super().__init__()
        self._size = size
        self.directions: Any = torch.nn.ModuleList(
            torch.nn.ModuleList(torch.nn.LSTM(size, size, batch_first=True) for _ in range(num_layers))
            for _ in range(2)
        )

    def get_input_dim(self) -> int:
        return self._size

    def get_output_dim(self) -> int:
        return 2 * self._size

    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.layers(inputs, mask)[-1]

    def layers(self, inputs: torch.Tensor, mask: torch.Tensor) -> list[torch.Tensor]:
        lengths = mask.sum(1).tolist()
        rightward, leftward, layers = inputs, masked_flip(inputs, lengths), []
        for right_lstm, left_lstm in zip(*self.directions):
            rightward, leftward = rightward + right_lstm(rightward)[0], leftward + left_lstm(leftward)[0]
            layers.append(torch.cat([rightward, masked_flip(leftward, lengths)], dim=-1))
        return layers


@TokenEmbedder.register("notes_language_model")
class LanguageModelEmbedder(TokenEmbedder):
    """
    Concatenates the character layer and every LSTM layer, frozen, as Lerner et al. do. `folder` is where
    `language_model.jsonnet` was trained. The new model's archive needs neither that folder nor allennlp-models.
    """

    def __init__(self, folder: str, serialization_dir: Optional[str] = None) -> None:
        super().__init__()

        def write(copy: Path) -> None:
            copy.write_text(json.dumps(json.loads((Path(folder) / "config.json").read_bytes())["model"]))

        name = f"language-model-{stable_hash(folder):08x}.json"
        config = archived(serialization_dir, name, write, lambda copy: Params(json.loads(copy.read_text())))
        characters = config["text_field_embedder"]["token_embedders"]["characters"]
        self.characters = TokenEmbedder.from_params(characters, vocab=Vocabulary())
        self.contextualizer = Seq2SeqEncoder.from_params(config["contextualizer"])
        if not has_trained_weights(serialization_dir):
            weights = torch.load(Path(folder) / "best.th", map_location="cpu")
            parts = {"_text_field_embedder.token_embedder_characters.": self.characters}
            for prefix, part in (parts | {"_contextualizer.": self.contextualizer}).items():
                part.load_state_dict({k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)})
        self.requires_grad_(False)

    def get_output_dim(self) -> int:
        return self.characters.get_output_dim() * (1 + 2 * len(self.contextualizer.directions[0]))

    def forward(self, elmo_tokens: torch.Tensor) -> torch.Tensor:
        # Each distinct word goes through the convolutions once.
        spellings, numbers = elmo_tokens.flatten(0, 1).unique(dim=0, return_inverse=True)
        words = self.characters(spellings[None])[0][numbers.view(elmo_tokens.shape[:2])]
        return torch.cat([words, *self.contextualizer.layers(words, elmo_tokens[..., 0] > 0)], dim=-1)
