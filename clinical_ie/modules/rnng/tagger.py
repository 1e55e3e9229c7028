"""The BiLSTM-CRF (Lerner et al., "Baseline model"), and its tags as features for another model."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from allennlp.common import FromParams, Lazy
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.modules import InputVariationalDropout, Seq2SeqEncoder, TokenEmbedder

from clinical_ie.dataset_readers.trees_field import node_labels_in
from clinical_ie.documents.prescriptions import CONTINUATION, DRUG_AND_ATTRIBUTES, GROUPS, PRESCRIPTION, fields_of_label
from clinical_ie.documents.trees import Node
from clinical_ie.modules.batch import EncodedBatch
from clinical_ie.modules.crf import FORBIDDEN, Crf
from clinical_ie.modules.span_tagger import SpanTagger, tagged_spans
from clinical_ie.modules.text_encoder import TextEncoder

# The paper's four models, by the labels that each one tags.
LEVELS: dict[str, Callable[[str], bool]] = {
    "entities": lambda label: label not in GROUPS and fields_of_label(label)["type"] != "event",
    "events": lambda label: fields_of_label(label)["type"] == "event",
    "drug_and_attributes": lambda label: label in (DRUG_AND_ATTRIBUTES, CONTINUATION),
    "prescription": lambda label: label == PRESCRIPTION,
}
LEAF_LEVELS = ["entities", "events"]


@Seq2SeqEncoder.register("word_and_locked_dropout")
class WordAndLockedDropout(Seq2SeqEncoder):
    """As in Flair: drops whole words before the encoder, and the same units at each token before and after it."""

    def __init__(self, encoder: Seq2SeqEncoder, word_dropout: float = 0.05, locked_dropout: float = 0.3) -> None:
        super().__init__()
        self.encoder = encoder
        self._word_dropout, self._locked_dropout = word_dropout, InputVariationalDropout(locked_dropout)

    def get_input_dim(self) -> int:
        return self.encoder.get_input_dim()

    def get_output_dim(self) -> int:
        return self.encoder.get_output_dim()

    def is_bidirectional(self) -> bool:
        return self.encoder.is_bidirectional()

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        if self.training:
            inputs = inputs * (torch.rand_like(inputs[..., :1]) >= self._word_dropout)
        return self._locked_dropout(self.encoder(self._locked_dropout(inputs), mask))


@TokenEmbedder.register("predicted_tags")
class PredictedTags(TokenEmbedder):
    """The mean embedding of the tags that other models gave a token. Name it `tags` in a text field embedder."""

    def __init__(self, vocab: Vocabulary, embedding_dim: int = 10) -> None:
        super().__init__()
        self.table = torch.nn.Embedding(2 * len(node_labels_in(vocab)) + 1, embedding_dim)

    def get_output_dim(self) -> int:
        return self.table.embedding_dim

    def forward(self, tags: torch.Tensor) -> torch.Tensor:
        return self.table(tags).mean(2)


def with_tags(tokens: TextFieldTensors, tags: torch.Tensor) -> TextFieldTensors:
    """Adds the input of `PredictedTags`, of shape (rows, width, taggers)."""
    return {**tokens, "tags": {"tags": tags}}


class BioHead(torch.nn.Module):
    """A CRF over the labels of one level. It finds no span that crosses a sentence's end."""

    def __init__(self, all_labels: list[str], level: str, state_dim: int) -> None:
        super().__init__()
        self._begin_tags = {label: 2 * at + 1 for at, label in enumerate(filter(LEVELS[level], all_labels))}
        names = ["O", *(f"{prefix}-{label}" for label in self._begin_tags for prefix in "BI")]
        self.tagger = SpanTagger(names, state_dim, Lazy(Crf))
        shared = [0, *(2 * all_labels.index(label) + step for label in self._begin_tags for step in (1, 2))]
        self.register_buffer("shared_ids", torch.tensor(shared), persistent=False)

    def forward(self, batch: EncodedBatch) -> torch.Tensor:
        logits = self.tagger(batch)
        logits[..., 2::2].masked_fill_(batch.layout[..., 1:2] == 1, FORBIDDEN)
        return logits

    def loss(self, logits: torch.Tensor, batch: EncodedBatch, nodes: Sequence[Sequence[Node]]) -> torch.Tensor:
        """Of nested nodes of this level, the outer one is tagged."""
        tags = np.zeros(batch.mask.shape, dtype=np.int64)
        for row, some in zip(tags, nodes):
            for label, start, end, _ in some:
                if label in self._begin_tags and not row[start]:
                    row[start], row[start + 1 : end] = self._begin_tags[label], self._begin_tags[label] + 1
        return self.tagger.loss(logits, torch.as_tensor(tags, device=logits.device), batch)

    def features(self, logits: torch.Tensor, batch: EncodedBatch) -> torch.Tensor:
        """Shape: (rows, width), the best tags, numbered over all levels."""
        return self.get_buffer("shared_ids")[self.tagger.decode(logits, batch)].view_as(batch.mask)

    def nodes(self, logits: torch.Tensor, batch: EncodedBatch) -> list[Node]:
        """The best spans, at the batch's positions. Each is as sure as its least sure tag."""
        tags = self.tagger.decode(logits, batch)
        certainty = self.tagger.certainty(logits, tags, batch).tolist()
        return [
            Node(label, first, last + 1, min(certainty[first : last + 1]))
            for label, begin_tag in self._begin_tags.items()
            for first, last in torch.stack(tagged_spans(tags, begin_tag), dim=1).tolist()
        ]


class BilstmCrf(torch.nn.Module, FromParams):
    """A text encoder of its own, under one CRF for each of `levels`."""

    def __init__(self, vocab: Vocabulary, text_encoder: TextEncoder, levels: list[str]) -> None:
        super().__init__()
        self.text_encoder = text_encoder
        self.heads = [BioHead(node_labels_in(vocab), level, text_encoder.state_dim) for level in levels]
        for level, head in zip(levels, self.heads):
            self.add_module(level, head)
