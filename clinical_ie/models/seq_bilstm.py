"""The baseline of Lerner et al.: the (seq)-BiLSTM-CRF of Figure 2, as one model."""

from collections.abc import Iterator
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model

from clinical_ie.documents.prescriptions import in_opening_order, within
from clinical_ie.documents.trees import Tree
from clinical_ie.models.tree_model import Targets, TreeModel, Trees
from clinical_ie.modules.batch import EncodedBatch
from clinical_ie.modules.rnng.tagger import LEAF_LEVELS, BilstmCrf, BioHead, with_tags
from clinical_ie.modules.text_encoder import TextEncoder


@Model.register("seq_bilstm_crf")
class SeqBilstmCrf(TreeModel):
    """
    Four BiLSTM-CRFs that share no weight. Two `leaf_encoder`s tag entities and events. Two `group_encoder`s then tag
    drug-and-attributes and prescriptions, and each reads the tags predicted before it, in training too.
    """

    def __init__(
        self, vocab: Vocabulary, leaf_encoder: Lazy[TextEncoder], group_encoder: Lazy[TextEncoder], **kwargs: Any
    ) -> None:
        super().__init__(vocab, **kwargs)
        leaf_taggers = [BilstmCrf(vocab, leaf_encoder.construct(vocab=vocab), [level]) for level in LEAF_LEVELS]
        self.leaf_taggers: Any = torch.nn.ModuleList(leaf_taggers)
        self.group_taggers: Any = torch.nn.ModuleList(
            BilstmCrf(vocab, group_encoder.construct(vocab=vocab), [level])
            for level in ("drug_and_attributes", "prescription")
        )
        self._add_status_head(leaf_taggers[0].text_encoder.state_dim)

    def _stages(
        self, tokens: TextFieldTensors, layout: torch.Tensor
    ) -> Iterator[tuple[BioHead, torch.Tensor, EncodedBatch]]:
        tags: list[torch.Tensor] = []
        for tagger in (*self.leaf_taggers, *self.group_taggers):
            inputs = tokens if tagger in self.leaf_taggers else with_tags(tokens, torch.stack(tags, dim=2))
            batch, (head,) = tagger.text_encoder(inputs, layout), tagger.heads
            logits = head(batch)
            tags.append(head.features(logits, batch))
            yield head, logits, batch

    def _loss(
        self, tokens: TextFieldTensors, layout: torch.Tensor, targets: Targets
    ) -> tuple[torch.Tensor, EncodedBatch]:
        stages = list(self._stages(tokens, layout))
        losses = [head.loss(logits, batch, targets.nodes) for head, logits, batch in stages]
        return torch.stack(losses).sum(), stages[0][2]

    def _parse(self, tokens: TextFieldTensors, layout: torch.Tensor, sentences: Trees) -> tuple[Trees, EncodedBatch]:
        """Unlike the RNNG's, these nodes may cross each other."""
        stages = list(self._stages(tokens, layout))
        nodes = in_opening_order([node for head, logits, batch in stages for node in head.nodes(logits, batch)])

        def filled(sentence: Tree, offset: int) -> Tree:
            start, end = sentence.start + offset, sentence.end + offset
            return Tree(start, end, tuple(nodes[at] for at in within(nodes, start, end))).moved(-offset)

        width = layout.size(1)
        return [[filled(tree, row * width) for tree in some] for row, some in enumerate(sentences)], stages[0][2]
