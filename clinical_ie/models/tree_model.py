"""What the RNNG and its baselines share: they find a tree for each sentence, and records are read from the trees."""

from typing import Any, NamedTuple, Optional

import torch
from allennlp.data import TextFieldTensors, Vocabulary

from clinical_ie.dataset_readers.fields import NO_CLASS, entries
from clinical_ie.dataset_readers.record_trees import RecordTrees
from clinical_ie.dataset_readers.rnng import STATUSES
from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.layers import Layer, replacing_layers, with_layers
from clinical_ie.documents.trees import Node, Tree
from clinical_ie.models.record_model import RecordModel
from clinical_ie.modules.batch import EncodedBatch

Trees = list[list[Tree]]


class Targets(NamedTuple):
    """One entry a row. `nodes` has the leaves even where `trees` has not."""

    trees: Trees
    nodes: list[list[Node]]
    documents: list[TokenizedRecord]


class TreeModel(RecordModel):
    """
    The loss is per 100 tokens. A drug's status comes from the encoder's states at its first and last token.

    relation_only: keeps the input's mentions, and links them by the groups that the model finds. This gives the
        paper's scores of relations "based on the ground truth entities", and can be set on any trained model.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        entity_type: str = "medication",
        relation_only: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, [entity_type], **kwargs)
        self.relation_only = relation_only
        self._statuses = entries(vocab, STATUSES)
        self.status_head: Optional[torch.nn.Linear] = None

    def _add_status_head(self, state_dim: int) -> None:
        if self._statuses:
            self.status_head = torch.nn.Linear(2 * state_dim, len(self._statuses))

    def _loss(
        self, tokens: TextFieldTensors, layout: torch.Tensor, targets: Targets
    ) -> tuple[torch.Tensor, EncodedBatch]:
        """The summed loss of the trees, and the states for the status."""
        raise NotImplementedError

    def _parse(self, tokens: TextFieldTensors, layout: torch.Tensor, sentences: Trees) -> tuple[Trees, EncodedBatch]:
        """A tree for each sentence, and the states for the status."""
        raise NotImplementedError

    def forward(
        self,
        tokens: TextFieldTensors,
        layout: torch.Tensor,
        documents: list[TokenizedRecord],
        trees: Optional[Trees] = None,
        nodes: Optional[list[list[Node]]] = None,
        drugs: Optional[torch.Tensor] = None,
        statuses: Optional[torch.Tensor] = None,
    ) -> dict[str, Any]:
        if self.training or self.relation_only:
            self._require_labels(documents)
        if self.training:
            assert trees is not None and nodes is not None and drugs is not None and statuses is not None
            loss, batch = self._loss(tokens, layout, Targets(trees, nodes, documents))
            if self.status_head is not None:
                rows, columns = (statuses != NO_CLASS).nonzero().T
                logits = self._status_logits(batch, drugs[rows, columns] + rows[:, None] * batch.width)
                loss = loss + torch.nn.functional.cross_entropy(logits, statuses[rows, columns], reduction="sum")
            return {"loss": loss * 100 / batch.mask.sum()}

        converters = [RecordTrees(document, self.entity_types[0]) for document in documents]
        found, batch = self._parse(tokens, layout, [[Tree(*span) for span in one.sentences] for one in converters])
        if self.relation_only:
            layers = [converter.linked_layer(some) for converter, some in zip(converters, found)]
            records = [replacing_layers(d.record, [layer]) for d, layer in zip(documents, layers)]
            return self._finish(documents, records)
        layers = [converter.layer(some) for converter, some in zip(converters, found)]
        self._add_statuses(batch, documents, layers)
        return self._finish(documents, [with_layers(d.record, [layer]) for d, layer in zip(documents, layers)])

    def _status_logits(self, batch: EncodedBatch, spans: torch.Tensor) -> torch.Tensor:
        """`spans` has the shape (drugs, 2): first and last positions."""
        assert self.status_head is not None
        return self.status_head(batch.states.index_select(0, spans.flatten()).view(-1, self.status_head.in_features))

    def _add_statuses(self, batch: EncodedBatch, documents: list[TokenizedRecord], layers: list[Layer]) -> None:
        drugs = [(row, entity) for row, layer in enumerate(layers) for entity in layer.entities]
        if self.status_head is None or not drugs:
            return
        spans = [[row * batch.width + edge for edge in documents[row].span_of(entity)] for row, entity in drugs]
        probabilities, best = self._status_logits(batch, batch.layout.new_tensor(spans)).softmax(1).max(1)
        for (_, entity), probability, status in zip(drugs, probabilities.tolist(), best.tolist()):
            entity.update(status=self._statuses[status], confidence=entity["confidence"] * probability)
