"""The predictor of `rnng_brackets`."""

from allennlp.common import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor

from clinical_ie.documents.record import InputError


@Predictor.register("bracketed_trees")
class BracketPredictor(Predictor):
    """Takes `{"sentence": "words parted by spaces"}`, and returns `{"tree": "[LABEL words ... ]"}`."""

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        sentence = json_dict.get("sentence") if isinstance(json_dict, dict) else None
        if not isinstance(sentence, str) or not sentence.split():
            raise InputError("each input needs a `sentence` with at least one word")
        return self._dataset_reader.text_to_instance(sentence.split())
