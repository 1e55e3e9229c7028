"""R-SAT: Du et al. 2019, Learning to Infer Entities, Properties and their Relations from Clinical Conversations."""

from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator

from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.layers import replacing_layers, with_layers
from clinical_ie.models.record_model import RecordModel
from clinical_ie.modules.batch import EncodedBatch
from clinical_ie.modules.gold_layer import GoldLayer
from clinical_ie.modules.relation_layer import RelationLayer
from clinical_ie.modules.text_encoder import TextEncoder


@Model.register("memory_buffer_relation")
class Rsat(RecordModel):
    """
    One text encoder under a `RelationLayer` for each type of entity. The loss is equation 3, per 100 tokens.

    alpha: the weight of the CRF's loss.
    curriculum_steps, final_gold_probability: a training batch uses gold spans, not predicted ones, with a probability
        that falls linearly from 1 to the final one over that many batches (section 4.6).
    relation_only: keeps the input's mentions and predicts only their links (Table 4).
    """

    def __init__(
        self,
        vocab: Vocabulary,
        text_encoder: TextEncoder,
        layers: dict[str, Lazy[RelationLayer]],
        alpha: float = 1.0,
        curriculum_steps: int = 2000,
        final_gold_probability: float = 0.7,
        relation_only: bool = False,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, sorted(layers), **kwargs)
        self.text_encoder = text_encoder
        dims = {"state_dim": text_encoder.state_dim, "word_dim": text_encoder.word_dim}
        self.layers = [layers[name].construct(vocab=vocab, entity_type=name, **dims) for name in self.entity_types]
        for layer in self.layers:
            self.add_module(f"{layer.entity_type}_layer", layer)
        self.relation_only = relation_only
        self._alpha = alpha
        self._curriculum_steps = curriculum_steps
        self._final_gold_probability = final_gold_probability
        self.register_buffer("steps_taken", torch.tensor(0))
        if initializer is not None:
            initializer(self)

    def gold_probability(self) -> float:
        progress = min(int(self.steps_taken) / max(self._curriculum_steps, 1), 1.0)
        return 1 - progress * (1 - self._final_gold_probability)

    def forward(
        self,
        tokens: TextFieldTensors,
        layout: torch.Tensor,
        documents: list[TokenizedRecord],
        features: Optional[TextFieldTensors] = None,
        **targets: torch.Tensor,
    ) -> dict[str, Any]:
        batch = self.text_encoder(tokens, layout, features)
        gold = [GoldLayer(name, targets, batch) for name in self.entity_types] if targets else []
        if self.training:
            self._require_labels(documents)
            use_gold_spans = self.relation_only or torch.rand(()).item() < self.gold_probability()
            self.steps_taken.add_(1)
            return {"loss": self._loss(batch, gold, use_gold_spans)}
        if self.relation_only:
            self._require_labels(documents)
            found = [layer.link_given(batch, documents, given) for layer, given in zip(self.layers, gold)]
            records = [replacing_layers(d.record, list(layers)) for d, layers in zip(documents, zip(*found))]
        else:
            found = [layer.predict(batch, documents) for layer in self.layers]
            records = [with_layers(d.record, list(layers)) for d, layers in zip(documents, zip(*found))]
        return self._finish(documents, records) | ({"loss": self._loss(batch, gold, True)} if gold else {})

    def _loss(self, batch: EncodedBatch, gold: list[GoldLayer], use_gold_spans: bool) -> torch.Tensor:
        losses = [layer.loss(batch, truth, self._alpha, use_gold_spans) for layer, truth in zip(self.layers, gold)]
        return torch.stack(losses).sum() * 100 / batch.mask.sum()
