"""The RNNG as a part of a model: its rules, its network and its search, over the sentences of an encoded batch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Optional

import numpy as np
import torch
from allennlp.common import FromParams, Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary

from clinical_ie.dataset_readers.trees_field import labels_in, observations_in
from clinical_ie.documents.rules import Rules
from clinical_ie.documents.trees import Tree
from clinical_ie.features.resources import archived
from clinical_ie.modules.batch import EncodedBatch
from clinical_ie.modules.rnng.beam_search import beam_search
from clinical_ie.modules.rnng.forest_lstm import take
from clinical_ie.modules.rnng.network import RnngNetwork
from clinical_ie.modules.rnng.transitions import Transitions
from clinical_ie.nn.speed import bf16_where_fast

RULES_FILE = "rules.json"


class Parser(torch.nn.Module, FromParams):
    """
    Each method takes one list of trees for each row of the batch.

    rules_file: rules to use in place of those induced from the training data. Either kind is kept in the archive.
    use_rules: without them, any label may stand under any other.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        network: Lazy[RnngNetwork],
        beam_size: int = 3,
        rules_file: Optional[str] = None,
        use_rules: bool = True,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__()
        if beam_size < 1:
            raise ConfigurationError("beam_size must be at least 1")
        self.beam_size = beam_size

        def write(path: Path) -> None:
            (Rules.load(Path(rules_file)) if rules_file else Rules.induce(observations_in(vocab))).save(path)

        rules, labels = archived(serialization_dir, RULES_FILE, write, Rules.load), labels_in(vocab)
        if missing := [label for label in labels if label not in rules.limits]:
            raise ConfigurationError(f"the rules have no entry for these labels of the data: {', '.join(missing)}")
        transitions = Transitions(labels, rules if use_rules else rules.unrestricted())
        self.network = network.construct(transitions=transitions, input_dim=input_dim)

    def loss(self, batch: EncodedBatch, trees: Sequence[Sequence[Tree]]) -> torch.Tensor:
        """Summed over the actions. A node whose label the vocabulary lacks is passed over."""
        known, packed = self.network.transitions.numbers, [Tree(0, 0)]
        for tree in (tree for row in trees for tree in row):
            nodes = tuple(node for node in tree.nodes if node.label in known)
            packed.append(tree._replace(nodes=nodes).moved(packed[-1].end - tree.start))
        if len(packed) == 1:
            return batch.states.sum() * 0
        with bf16_where_fast(self.training, batch.states.device):
            return self.network(_tokens(batch, trees), packed[1:])

    def parse(self, batch: EncodedBatch, sentences: Sequence[Sequence[Tree]]) -> list[list[Tree]]:
        """The best tree over the tokens of each of `sentences`, whose own nodes are ignored."""
        lengths = [tree.end - tree.start for row in sentences for tree in row]
        parses = iter(beam_search(self.network, _tokens(batch, sentences), lengths, self.beam_size) if lengths else ())
        return [[next(parses).tree.moved(tree.start) for tree in row] for row in sentences]


def _tokens(batch: EncodedBatch, trees: Sequence[Sequence[Tree]]) -> torch.Tensor:
    """The states of the trees' tokens, end to end."""
    places = [np.arange(tree.start, tree.end) + row * batch.width for row, some in enumerate(trees) for tree in some]
    return take(batch.states.float(), np.concatenate(places))
