"""seq-RNNG (Lerner et al., Figure 3): the RNNG reads the entities and events that a BiLSTM-CRF has tagged."""

from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model

from clinical_ie.dataset_readers.tokenized import TokenizedRecord
from clinical_ie.documents.words import stable_hash
from clinical_ie.models.rnng import Rnng
from clinical_ie.models.tree_model import Targets, Trees
from clinical_ie.modules.batch import EncodedBatch
from clinical_ie.modules.rnng.tagger import LEAF_LEVELS, BilstmCrf, with_tags
from clinical_ie.modules.text_encoder import TextEncoder


@Model.register("seq_rnng")
class SeqRnng(Rnng):
    """
    A tagger repeats the gold tags of the text it was trained on, and a parser trained on those learns to trust it
    blindly. So the training records fall into `folds`, by patient or else by id, and each fold is tagged by a tagger of
    its own that learns from the other folds only. The taggers train along with the parser. In prediction all of them
    tag, and the parser reads the mean of their tags' embeddings.
    """

    def __init__(self, vocab: Vocabulary, tagger_encoder: Lazy[TextEncoder], folds: int = 2, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        if folds < 2:
            raise ConfigurationError("seq_rnng needs at least 2 folds")
        self.taggers: Any = torch.nn.ModuleList(
            BilstmCrf(vocab, tagger_encoder.construct(vocab=vocab), LEAF_LEVELS) for _ in range(folds)
        )

    def fold_of(self, document: TokenizedRecord) -> int:
        record = document.record
        return stable_hash(str(record.get("patient") or record.get("id") or document.origin)) % len(self.taggers)

    def _loss(
        self, tokens: TextFieldTensors, layout: torch.Tensor, targets: Targets
    ) -> tuple[torch.Tensor, EncodedBatch]:
        folds = layout.new_tensor([self.fold_of(document) for document in targets.documents])
        tags, losses = layout.new_zeros(*layout.shape[:2], len(LEAF_LEVELS)), []
        for fold, tagger in enumerate(self.taggers):
            held_out, others = (folds == fold).nonzero()[:, 0], (folds != fold).nonzero()[:, 0]
            if len(held_out):
                tags[held_out] = _tags(tagger.eval(), _rows(tokens, held_out), layout[held_out])
                tagger.train()
            if len(others):
                batch = tagger.text_encoder(_rows(tokens, others), layout[others])
                nodes = [targets.nodes[row] for row in others.tolist()]
                losses += [head.loss(head(batch), batch, nodes) for head in tagger.heads]
        loss, batch = super()._loss(with_tags(tokens, tags), layout, targets)
        return loss + sum(losses), batch

    def _parse(self, tokens: TextFieldTensors, layout: torch.Tensor, sentences: Trees) -> tuple[Trees, EncodedBatch]:
        tags = torch.cat([_tags(tagger, tokens, layout) for tagger in self.taggers], dim=2)
        return super()._parse(with_tags(tokens, tags), layout, sentences)


@torch.no_grad()
def _tags(tagger: BilstmCrf, tokens: TextFieldTensors, layout: torch.Tensor) -> torch.Tensor:
    """Shape: (rows, width, levels)"""
    batch = tagger.text_encoder(tokens, layout)
    return torch.stack([head.features(head(batch), batch) for head in tagger.heads], dim=2)


def _rows(tokens: TextFieldTensors, rows: torch.Tensor) -> TextFieldTensors:
    return {name: {key: tensor[rows] for key, tensor in tensors.items()} for name, tensors in tokens.items()}
