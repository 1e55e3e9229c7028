"""Composition functions: one vector for a finished subtree."""

import numpy as np
import torch
from allennlp.common import Registrable

from clinical_ie.modules.rnng.dense import Dense
from clinical_ie.modules.rnng.forest_lstm import NO_PARENT, ForestLstm, take


class Composition(torch.nn.Module, Registrable):
    """
    Takes `elements` of shape (sum of lengths, size): for each node in turn, its label's embedding and then its
    children. Returns the shape (nodes, size).
    """

    default_implementation = "bilstm"

    def forward(self, elements: torch.Tensor, lengths: np.ndarray) -> torch.Tensor:
        raise NotImplementedError


@Composition.register("bilstm")
class BilstmComposition(Composition):
    """Each direction starts from zeros, reads the label, and then the children (Dyer et al. 2016, section 4.1)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.rightward, self.leftward = ForestLstm(size), ForestLstm(size)
        self.output = Dense(2 * size, size)

    def forward(self, elements: torch.Tensor, lengths: np.ndarray) -> torch.Tensor:
        ends = lengths.cumsum()
        places = np.arange(len(elements))
        depths = places - np.repeat(ends - lengths, lengths)
        parents = np.where(depths, places - 1, NO_PARENT)
        mirrored = np.where(depths, np.repeat(ends, lengths) - depths, places)
        rightward = take(self.rightward(elements, places, parents, depths), ends - 1)
        leftward = take(self.leftward(elements, mirrored, parents, depths), ends - 1)
        return self.output(torch.cat([rightward, leftward], dim=1)).tanh()


@Composition.register("sum")
class SumComposition(Composition):
    """A layer over the sum of the label and the children."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.output = Dense(size, size)

    def forward(self, elements: torch.Tensor, lengths: np.ndarray) -> torch.Tensor:
        nodes = torch.as_tensor(np.repeat(np.arange(len(lengths)), lengths), device=elements.device)
        return self.output(elements.new_zeros(len(lengths), elements.size(1)).index_add(0, nodes, elements)).tanh()
