"""Random trees, and networks for them."""

from allennlp.common import Params
from hypothesis import strategies as st

from clinical_ie.documents.trees import REDUCE, SHIFT, tree_of
from clinical_ie.modules.rnng.network import RnngNetwork
from clinical_ie.modules.rnng.transitions import Transitions

LABELS = ["A", "B", "C"]
INPUT_DIM = 5


def _joined(children):
    return st.lists(children, min_size=1, max_size=4).map(lambda parts: sum(parts, []))


def _node(children):
    return st.tuples(st.sampled_from(LABELS), _joined(children)).map(lambda pair: [pair[0], *pair[1], REDUCE])


action_lists = _joined(st.recursive(st.just([SHIFT]), _node, max_leaves=5))
trees = action_lists.map(lambda actions: tree_of((action, 1.0) for action in actions))


def end_to_end(some):
    packed = []
    for tree in some:
        packed.append(tree.moved(packed[-1].end if packed else 0))
    return packed


def network_for(rules, **settings):
    params = Params({"size": 6, "num_layers": 2, **settings})
    return RnngNetwork.from_params(params, transitions=Transitions(LABELS, rules), input_dim=INPUT_DIM).double()
