"""Adapts a trained channel to new text."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from syllaba.languages import load_language
from syllaba.lm.api import TrainOptions, interpolate, train
from syllaba.lm.trie import Ints, compute_keys
from syllaba.noisy_channel.alignment import (
    Link,
    align_pairs,
    tokenize_lm_sentences,
    tokenize_source,
    tokenize_target,
)
from syllaba.noisy_channel.boundary_model import BoundaryModel
from syllaba.noisy_channel.model import Channel
from syllaba.noisy_channel.phrases import (
    NO_TOKEN,
    ROOT,
    PhraseTable,
    build_token_matrix,
    count_link_units,
)
from syllaba.noisy_channel.target_lm import TargetLm

# The table keeps no counts, so a new link is given fixed costs: channel, direct and one phrase.
NEW_LINK_FEATURES = (1.0, 1.0, 1.0)


def _find_new_links(
    channel: Channel, pairs: Sequence[tuple[str, str]], language_code: str
) -> list[Link]:
    table, texts = channel.phrases, channel.link_texts
    is_single_link = table.keys < table.sounds
    existing_links = {
        (channel.sounds[source], texts[link])
        for source, link in zip(
            table.keys[is_single_link], table.links[is_single_link], strict=True
        )
    }
    tokenized = [
        (tokenize_source(source, channel.sound_kind), tokenize_target(target, language_code))
        for source, target in pairs
    ]
    links = dict.fromkeys(chain.from_iterable(align_pairs(tokenized)))
    return [link for link in links if (link[0], link[1].replace(" ", "")) not in existing_links]


def _stack_padded(*parts: Ints) -> Ints:
    width = max(part.shape[1] for part in parts)
    padded = (
        np.pad(part, ((0, 0), (0, width - part.shape[1])), constant_values=NO_TOKEN)
        for part in parts
    )
    return np.vstack(list(padded))


def _add_links(channel: Channel, links: Sequence[Link]) -> Channel:
    old_table, boundary_model = channel.phrases, channel.boundary_model
    source_tokens = list(dict.fromkeys([*channel.sounds, *(source for source, _ in links)]))
    ids = {source: token_id for token_id, source in enumerate(source_tokens)}
    tokens = {token: token_id for token_id, token in enumerate(channel.tokens)}
    keys = compute_keys(*np.divmod(old_table.keys, old_table.sounds), len(source_tokens))
    keys = np.append(keys, [ids[source] for source, _ in links])
    order, padding = keys.argsort(kind="stable"), (0, len(links))
    features = np.column_stack(
        [np.tile(NEW_LINK_FEATURES, (len(links), 1)), count_link_units(links)]
    )
    table = PhraseTable(
        keys[order],
        np.pad(old_table.states, padding, constant_values=ROOT)[order],
        np.append(
            old_table.links, len(old_table.spellings) + np.arange(len(links), dtype=np.int32)
        )[order],
        np.vstack([old_table.features, features], dtype=np.float32)[order],
        _stack_padded(old_table.spellings, build_token_matrix(links, tokens)),
        np.array(len(source_tokens)),
    )
    boundary_model = BoundaryModel(
        np.pad(boundary_model.heads, padding),
        np.pad(boundary_model.tails, padding),
        boundary_model.costs,
    )
    return replace(channel, sounds=source_tokens, phrases=table, boundary_model=boundary_model)


def adapt_channel(
    channel: Channel,
    sentences: Sequence[str],
    language_code: str,
    weight: float,
    source_sentences: Sequence[str] | None = None,
) -> Channel:
    """Interpolate an LM of normalised `sentences` with the target LM, and add their new links.

    `weight` (below 1) is the new LM's interpolation weight. `source_sentences` defaults to the
    language's transcription of `sentences`.
    """
    old_lm = channel.lm.convert_to_ngram_model(channel.tokens)
    new_lm = train(
        tokenize_lm_sentences(sentences, language_code), TrainOptions(order=old_lm.order)
    )
    lm = interpolate([old_lm, new_lm], [1 - weight, weight])
    ids = {token: token_id for token_id, token in enumerate(lm.words)}
    id_map = np.array([*map(ids.__getitem__, channel.tokens), NO_TOKEN], np.int32)
    phrases = replace(channel.phrases, spellings=id_map[channel.phrases.spellings])
    channel = replace(channel, tokens=lm.words, phrases=phrases, lm=TargetLm.from_ngram_model(lm))
    source_lines = source_sentences or map(load_language(language_code).transcribe, sentences)
    links = _find_new_links(channel, list(zip(source_lines, sentences, strict=True)), language_code)
    return _add_links(channel, links) if links else channel
