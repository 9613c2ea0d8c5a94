"""SentencePiece BPE over whole syllables, so that each piece has a pronunciation."""

import io
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, repeat

import sentencepiece

# SentencePiece sees each syllable as one character of a private-use plane of Unicode.
FIRST_CODE_POINT, CODE_POINT_COUNT = 0xF0000, 0xFFFD
RARE_SYLLABLE = chr(FIRST_CODE_POINT + CODE_POINT_COUNT)
MAX_TRAINING_WORDS = 100_000
MAX_PIECE_SYLLABLES = 6
BATCH_SIZE = 500


class BpeModel:
    """About `size` pieces, learnt from weighted words.

    `split_syllables` may add a marker to the first syllable. A rare syllable is never merged.
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        split_syllables: Callable[[str], Sequence[str]],
        size: int,
    ) -> None:
        self._split_syllables = split_syllables
        words = sorted(weights, key=weights.__getitem__, reverse=True)[:MAX_TRAINING_WORDS]
        counts = Counter(chain.from_iterable(map(split_syllables, words)))
        # At most half of the pieces are single syllables.
        frequent = counts.most_common(min(size // 2 or 1, CODE_POINT_COUNT))
        self._characters = {s: chr(FIRST_CODE_POINT + i) for i, (s, _) in enumerate(frequent)}
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(
                f"{span}\t{round(weights[word] / weights[words[-1]])}"
                for word in words
                for span in self._map_syllables(word).split(RARE_SYLLABLE)
                if span
            ),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=size + 3,
            hard_vocab_limit=False,
            character_coverage=1.0,
            max_sentencepiece_length=MAX_PIECE_SYLLABLES,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            split_by_unicode_script=False,
            num_threads=1,
            minloglevel=2,
        )
        self._model = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        syllables = {ord(character): syllable for syllable, character in self._characters.items()}
        self._pieces = [
            self._model.id_to_piece(piece_id).translate(syllables)
            for piece_id in range(len(self._model))
        ]

    def _map_syllables(self, word: str) -> str:
        syllables = self._split_syllables(word)
        return "".join(map(self._characters.get, syllables, repeat(RARE_SYLLABLE)))

    def encode_words(self, words: Sequence[str]) -> Iterator[str]:
        """Yield each word as pieces separated by spaces."""
        for start in range(0, len(words), BATCH_SIZE):
            batch = words[start : start + BATCH_SIZE]
            mapped_words = list(map(self._map_syllables, batch))
            encoded = self._model.encode(mapped_words, num_threads=1)
            for word, mapped_word, piece_ids in zip(batch, mapped_words, encoded, strict=True):
                if RARE_SYLLABLE in mapped_word:
                    yield " ".join(self._encode_with_rare_syllables(word, mapped_word))
                else:
                    yield " ".join(map(self._pieces.__getitem__, piece_ids))

    def _encode_with_rare_syllables(self, word: str, mapped_word: str) -> Iterator[str]:
        rare_syllables = (s for s in self._split_syllables(word) if s not in self._characters)
        for index, span in enumerate(mapped_word.split(RARE_SYLLABLE)):
            if index:
                yield next(rare_syllables)
            if span:
                yield from map(self._pieces.__getitem__, self._model.encode(span))
