"""Train the decision trees of a G2P model from a lexicon."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.tree import DecisionTreeClassifier

from syllaba.g2p.alignment import align_graphemes
from syllaba.g2p.model import (
    HISTORY_LENGTH,
    LEAF,
    WORD_BOUNDARY,
    G2pModel,
    Ints,
    build_features,
    decompose_word,
)
from syllaba.g2p.options import G2pOptions
from syllaba.languages.base import Phones

# The fraction of the questions that each split considers, so that the trees differ.
QUESTION_FRACTION = 0.5


def _train_trees(features: Ints, targets: Ints, tree_count: int) -> Iterator[Ints]:
    """Yield the nodes of each tree of one grapheme, numbered from its own root."""
    feature_count = features.shape[1]
    questions, columns = np.unique(
        features.astype(np.int64) * feature_count + np.arange(feature_count), return_inverse=True
    )
    starts = np.arange(0, features.size + 1, feature_count, dtype=np.int32)
    matrix = csr_array(
        (np.ones(features.size, np.float32), columns.ravel().astype(np.int32), starts)
    ).tocsc()
    chunks, classes = np.unique(targets, return_inverse=True)
    for seed in range(tree_count):
        if len(chunks) == 1:
            yield np.array([[LEAF, chunks[0], 0, 0]], np.int32)
            continue
        # Random weights replace bootstrap resampling, which would hide rare cases from some trees.
        weights = np.random.default_rng(seed).exponential(size=len(classes))
        classifier = DecisionTreeClassifier(
            criterion="entropy", max_features=QUESTION_FRACTION, random_state=seed
        )
        tree = classifier.fit(matrix, classes, weights).tree_
        is_leaf = tree.children_left < 0
        value, feature = np.divmod(questions[tree.feature], feature_count)
        value = np.where(is_leaf, chunks[tree.value[:, 0].argmax(axis=1)], value)
        rows = [np.where(is_leaf, LEAF, feature), value, tree.children_left, tree.children_right]
        yield np.column_stack(rows).astype(np.int32)


def train_g2p(lexicon: Sequence[tuple[str, Phones]], options: G2pOptions) -> G2pModel:
    entries = sorted({(decompose_word(word), phones) for word, phones in lexicon})
    aligned = align_graphemes(entries)
    graphemes = ["", *sorted({grapheme for word, _ in entries for grapheme in word})]
    chunks = sorted({(), *(chunk for row in aligned for chunk in row)})
    grapheme_ids = {grapheme: index for index, grapheme in enumerate(graphemes)}
    chunk_ids = {chunk: index for index, chunk in enumerate(chunks)}
    context_size, rows = options.context, []
    padding = [WORD_BOUNDARY] * context_size
    for (word, _), word_chunks in zip(entries, aligned, strict=True):
        padded = [*padding, *(grapheme_ids[grapheme] for grapheme in word), *padding]
        history = [0] * HISTORY_LENGTH
        for index, chunk in enumerate(word_chunks):
            rows.append([*padded[index : index + 2 * context_size + 1], *history, chunk_ids[chunk]])
            history = [*history[1:], chunk_ids[chunk]] if chunk else history
    table = np.array(rows, np.int32)
    table = table[np.argsort(table[:, context_size], kind="stable")]
    by_grapheme = np.split(table, np.flatnonzero(np.diff(table[:, context_size])) + 1)
    modal_chunks = np.array(
        [-1, *(np.bincount(samples[:, -1]).argmax() for samples in by_grapheme)], np.int32
    )
    trees, roots, node_count = [], np.zeros((len(graphemes), options.trees), np.int32), 0
    for grapheme, samples in enumerate(by_grapheme, 1):
        features = build_features(
            samples[:, : -HISTORY_LENGTH - 1], modal_chunks, samples[:, -HISTORY_LENGTH - 1 : -1]
        )
        for tree_index, nodes in enumerate(_train_trees(features, samples[:, -1], options.trees)):
            nodes[:, 2:] += node_count
            roots[grapheme, tree_index] = node_count
            node_count += len(nodes)
            trees.append(nodes)
    chunk_names = np.array([" ".join(chunk) for chunk in chunks])
    return G2pModel(
        np.array(graphemes),
        chunk_names,
        modal_chunks,
        np.array(context_size, np.int32),
        roots,
        np.vstack(trees),
    )
