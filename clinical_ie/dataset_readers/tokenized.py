"""A whole record as one sequence of tokens, and the way between tokens and character offsets."""

from bisect import bisect_left, bisect_right

import numpy as np
from allennlp.data import Token, Tokenizer

from clinical_ie.documents.record import Mention, Record, mention_at, place, turns_of
from clinical_ie.documents.speakers import ROLES, role_of
from clinical_ie.documents.words import WORD, sentence_ends, stem_hash


@Tokenizer.register("clinical")
class ClinicalTokenizer(Tokenizer):
    """Runs of letters, numbers, and single marks. It needs no model, and suits English and French."""

    def tokenize(self, text: str) -> list[Token]:
        return [Token(match[0], *match.span()) for match in WORD.finditer(text)]


class TokenizedRecord:
    """
    A marker token such as `[doctor]` opens each turn that has words, and `[end]` closes the record, so the sequence
    is never empty. Markers have no `idx`. A token's `type_id`, below 10, is twice the index of its speaker's role,
    plus one if it starts a line.
    """

    def __init__(self, record: Record, tokenizer: Tokenizer, origin: str = "") -> None:
        self.record = record
        self.origin = origin
        self.tokens: list[Token] = []
        self.sentence_starts: list[int] = []
        # The position of each turn's marker, then of the last one. An empty turn shares that of the next.
        self._markers: list[int] = []
        for turn in turns_of(record):
            self._markers.append(len(self.tokens))
            role = role_of(turn.get("speaker")) if "turns" in record else "note"
            self._add_turn(turn["text"], tokenizer.tokenize(turn["text"]), role)
        self._markers.append(len(self.tokens))
        self.sentence_starts.append(len(self.tokens))
        self.tokens.append(Token("[end]", type_id=1))

    def _add_turn(self, text: str, words: list[Token], role: str) -> None:
        if not words:
            return
        type_id = 2 * ROLES.index(role)
        for word in words:
            word.type_id = type_id
            word.idx_end = word.idx_end or word.idx + len(word.text)
        self.sentence_starts.append(len(self.tokens))
        self.tokens.append(Token(f"[{role}]", type_id=type_id + 1))
        for end in sentence_ends(text):
            index = bisect_left(words, end, key=_start)
            if 0 < index < len(words):
                words[index].type_id |= text[end - 1] not in ".?!"
                if self.sentence_starts[-1] != len(self.tokens) + index:
                    self.sentence_starts.append(len(self.tokens) + index)
        self.tokens += words

    def layout(self) -> np.ndarray:
        """Shape (tokens, 3): whether a token starts a turn, whether it starts a sentence, and its stem's hash."""
        layout = np.zeros((len(self.tokens), 3), dtype=np.int64)
        layout[self._markers, 0] = 1
        layout[self.sentence_starts, 1] = 1
        layout[:, 2] = [stem_hash(token.text) for token in self.tokens]
        return layout

    def span_of(self, mention: Mention) -> tuple[int, int]:
        """The first and last token that a mention touches, or the token before it if it touches none."""
        turn, start, end = place(mention)
        low, high = self._markers[turn] + 1, self._markers[turn + 1]
        first = bisect_right(self.tokens, start, low, high, key=_end)
        last = min(bisect_left(self.tokens, end, low, high, key=_start) - 1, high)
        return min(first, last), last

    def aligns(self, mention: Mention) -> bool:
        first, last = self.span_of(mention)
        return (self.tokens[first].idx, self.tokens[last].idx_end) == (mention["start"], mention["end"])

    def mention(self, first: int, last: int) -> Mention:
        """The inverse of `span_of`, for tokens of one turn."""
        turn = bisect_right(self._markers, first) - 1
        return mention_at(self.record, turn, self.tokens[first].idx, self.tokens[last].idx_end)

    def to_json(self) -> dict:
        """What `allennlp evaluate --predictions-output-file` writes for this input."""
        return {"id": self.record.get("id")}


def _start(token: Token) -> int:
    return token.idx


def _end(token: Token) -> int:
    return token.idx_end
