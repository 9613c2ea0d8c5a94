"""Forced alignment with a packed model: timestamps of a text's words, syllables and phones."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from syllaba.acoustic.base import AcousticModel
from syllaba.alignment.forced_aligner import AlignmentError, ForcedAligner, compile_alignment_graph
from syllaba.bundle.model import PackedModel
from syllaba.bundle.oov_pronunciation import lookup_pronunciations, read_user_lexicon
from syllaba.core.errors import SyllabaError
from syllaba.decoding import DecodingConstants
from syllaba.inference.cmvn import normalise_means
from syllaba.inference.frontend import FrontendConfig, extract_single_segment
from syllaba.inference.results import Alignment, Interval
from syllaba.kaldi.formats import Ints
from syllaba.languages.base import UNKNOWN_WORD, Language, Phones, Pronunciation, flatten_phones
from syllaba.lexicon import LangOptions
from syllaba.lexicon.dictionary import Dictionary, read_base_phones
from syllaba.lexicon.headwords import create_matcher
from syllaba.lexicon.lang import read_int_table, read_silence_phone_ids, read_symbols, write_lang
from syllaba.lexicon.pronunciations import PronunciationEstimator, build_decoding_dictionary
from syllaba.lexicon.user_lexicon import syllabify_phones

# The word under which align_lexicon.int lists optional silence.
SILENCE_WORD = "<eps>"


def _write_transcript_lang(
    model: PackedModel, sentences: Sequence[Sequence[str]], lang_dir: Path
) -> list[str]:
    """Write a lang dir of these words alone. Returns those that have no pronunciation."""
    words, by_rule = list(dict.fromkeys(chain(*sentences))), PronunciationEstimator(model.language)
    by_rule.add_sentences(sentences)
    by_rule.add_words(words)
    lexicon = lookup_pronunciations(model, words, by_rule, read_user_lexicon(model))
    if not lexicon:
        raise SyllabaError(
            "no word of the text has a pronunciation; is it in the model's language?"
        )
    trained = Dictionary.read(model.get_verified_path("dict"))
    dictionary = build_decoding_dictionary(lexicon, trained, model.language)
    write_lang(dictionary, lang_dir, model.get_settings(LangOptions), "utf-8")
    return [word for word in words if word not in lexicon]


def _read_lang_tables(lang_dir: Path) -> tuple[dict[int, str], dict[str, list[Phones]]]:
    """Return each phone id's base phones as one label, and each word's pronunciations in labels."""
    phone_ids = read_symbols(lang_dir / "phones.txt")
    origins = read_base_phones(lang_dir / "phones")
    labels = {phone_ids[phone]: "+".join(base_phones) for phone, base_phones in origins.items()}
    words = {word_id: word for word, word_id in read_symbols(lang_dir / "words.txt").items()}
    pronunciations = defaultdict(list)
    for word_id, _, *row in read_int_table(lang_dir / "phones/align_lexicon.int"):
        pronunciations[words[word_id]].append(tuple(map(labels.__getitem__, row)))
    return labels, dict(pronunciations)


def _get_phone_intervals(
    model: AcousticModel, alignment: Ints, labels: Mapping[int, str], offset: float
) -> list[Interval]:
    starts = model.hmm.find_phone_starts(alignment)
    frames = (*starts.tolist(), len(alignment))
    times = [round(offset + frame * model.frame_shift, 2) for frame in frames]
    phone_ids = model.hmm.transition_to_phone[alignment[starts]].tolist()
    return list(map(Interval, map(labels.__getitem__, phone_ids), times, times[1:]))


def _find_word_spans(
    phones: Phones,
    candidates: Sequence[Sequence[Phones]],
    preferred: Sequence[Phones],
    silence: Phones,
) -> list[slice]:
    """Partition the phones into words. Where that is ambiguous, `preferred` pronunciations win."""
    # For each word and each index at which it may end: the cost, its start, and the previous end.
    trellis: list[dict[int, tuple[int, int, int]]] = [{0: (0, 0, 0)}]
    for pronunciations, expected in zip(candidates, preferred, strict=True):
        column: dict[int, tuple[int, int, int]] = {}
        for previous_end, (cost, _, _) in trellis[-1].items():
            has_silence = phones[previous_end : previous_end + 1] == silence
            for start in {previous_end, previous_end + has_silence}:
                for pronunciation in pronunciations:
                    if phones[start : (end := start + len(pronunciation))] == pronunciation:
                        entry = (cost + (pronunciation != expected), start, previous_end)
                        column[end] = min(entry, column.get(end, entry))
        trellis.append(column)
    end, spans = max(trellis[-1]), []
    for column in trellis[:0:-1]:
        _, start, previous_end = column[end]
        spans.append(slice(start, end))
        end = previous_end
    return spans[::-1]


def _get_syllable_intervals(
    word: str, by_rule: Pronunciation | None, phones: Sequence[Interval], language: Language
) -> Iterator[Interval]:
    """A word without a rule-based pronunciation is one interval. A silent syllable is merged."""
    if not by_rule or not flatten_phones(by_rule):
        yield Interval(word, phones[0].start, phones[-1].end)
        return
    groups = syllabify_phones(by_rule, tuple(phone.text for phone in phones))
    text, end = "", 0
    for syllable, group in zip(language.syllables(word), groups, strict=True):
        text, end = text + syllable, end + len(group)
        if group and end < len(phones):
            yield Interval(text, phones[end - len(group)].start, phones[end - 1].end)
            text = ""
    last_length = next(len(group) for group in reversed(groups) if group)
    yield Interval(text, phones[-last_length].start, phones[-1].end)


def align_recording(
    model: PackedModel,
    acoustic_model: AcousticModel,
    config: FrontendConfig,
    audio_path: Path,
    text: str,
) -> Alignment:
    language = model.language
    match_headwords = create_matcher(language, read_user_lexicon(model))
    sentences = list(map(match_headwords, filter(None, map(language.tokenize, text.splitlines()))))
    if not (words := list(chain(*sentences))):
        raise SyllabaError("the text holds no word of the model's language")
    utterance = extract_single_segment(
        config, audio_path, with_samples=acoustic_model.needs_samples
    )
    (segment,) = utterance.segments
    # Kaldi's programs compile the transcript's graph, which needs files.
    with tempfile.TemporaryDirectory(prefix="syllaba-") as directory:
        lang_dir = Path(directory)
        unpronounced = _write_transcript_lang(model, sentences, lang_dir)
        constants = model.get_settings(DecodingConstants)
        aligner = ForcedAligner(acoustic_model, read_silence_phone_ids(lang_dir), constants)
        graph = compile_alignment_graph(model.get_verified_path("acoustic"), lang_dir, words)
        labels, pronunciations = _read_lang_tables(lang_dir)
    (features,) = normalise_means([segment.features])
    lexicon_words = [word if word in pronunciations else UNKNOWN_WORD for word in words]
    try:
        alignment = aligner.align_utterance(
            acoustic_model.compute_frames(features, segment.samples),
            graph,
        )
    except AlignmentError as error:
        raise SyllabaError(
            f"forced alignment of {audio_path} failed ({error}); is all of the text spoken in it?"
        ) from None

    phones = _get_phone_intervals(acoustic_model, alignment, labels, segment.start)
    by_rule = list(chain(*map(language.pronounce, sentences)))
    spans = _find_word_spans(
        tuple(phone.text for phone in phones),
        [pronunciations[word] for word in lexicon_words],
        [flatten_phones(pronunciation or ()) for pronunciation in by_rule],
        pronunciations[SILENCE_WORD][0],
    )
    texts = [language.join_words([word]) for word in words]
    rows = list(zip(texts, by_rule, (phones[span] for span in spans), strict=True))
    return Alignment(
        utterance.name,
        round(utterance.duration, 2),
        [replace(intervals[0], text=word, end=intervals[-1].end) for word, _, intervals in rows],
        [syllable for row in rows for syllable in _get_syllable_intervals(*row, language)],
        [phone for _, _, intervals in rows for phone in intervals],
        unpronounced,
        utterance.warnings,
    )
