"""R-SAT's baseline for symptoms (section 6.4)."""

from typing import Any, Optional

import torch
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator

from clinical_ie.dataset_readers.cross_product import ATTRIBUTES, NAMESPACE
from clinical_ie.dataset_readers.fields import NO_CLASS
from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.layers import Layer, fields_of, with_layers
from clinical_ie.documents.record import Record, place
from clinical_ie.models.record_model import RecordModel
from clinical_ie.modules.text_encoder import TextEncoder


@Model.register("cross_product_tagger")
class CrossProductTagger(RecordModel):
    """One softmax a token over all tags, without a CRF. A property joins the nearest entity with the label it names."""

    def __init__(
        self,
        vocab: Vocabulary,
        text_encoder: TextEncoder,
        entity_type: str = "symptom",
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, [entity_type], **kwargs)
        self.text_encoder = text_encoder
        self.projection = torch.nn.Linear(text_encoder.state_dim, vocab.get_vocab_size(NAMESPACE))
        if initializer is not None:
            initializer(self)

    def forward(
        self,
        tokens: TextFieldTensors,
        layout: torch.Tensor,
        documents: list[TokenizedRecord],
        features: Optional[TextFieldTensors] = None,
        tags: Optional[torch.Tensor] = None,
    ) -> dict[str, Any]:
        logits = self.projection(self.text_encoder(tokens, layout, features).states)
        output = {}
        if tags is not None:
            output["loss"] = 100 * torch.nn.functional.cross_entropy(logits, tags.flatten(), ignore_index=NO_CLASS)
        if self.training:
            self._require_labels(documents)
            return output
        confidences, best = (part.view(len(documents), -1).tolist() for part in logits.softmax(1).max(1))
        return output | self._finish(documents, list(map(self._decode, documents, best, confidences)))

    def _decode(self, document: TokenizedRecord, tag_ids: list[int], confidences: list[float]) -> Record:
        names = self.vocab.get_index_to_token_vocabulary(NAMESPACE)
        spans: list[list] = []
        for index, (token, tag_id) in enumerate(zip(document.tokens, tag_ids)):
            if names[tag_id] != "O" and token.idx is not None:
                position, kind, name = names[tag_id].split(" ", 2)
                if position == "I" and spans and spans[-1][1:3] == [index - 1, kind]:
                    spans[-1][1] = index
                else:
                    spans.append([index, index, kind, name])
        layer = Layer(self.entity_types[0], [], [], {})
        for first, last, kind, name in spans:
            mention = fields_of(name, ATTRIBUTES[kind]) | document.mention(first, last)
            getattr(layer, kind).append(mention | {"confidence": confidences[first]})
        for number, prop in enumerate(layer.properties):
            label, (turn, start, _) = prop.pop("of_label", None), place(prop)
            distances = {
                owner: (abs(place(entity)[0] - turn), abs(entity["start"] - start))
                for owner, entity in enumerate(layer.entities)
                if entity.get("label") == label
            }
            if distances:
                layer.links[number, min(distances, key=distances.__getitem__)] = None
        return with_layers(document.record, [layer])
