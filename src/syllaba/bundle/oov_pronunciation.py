"""Pronunciations for words that may be outside a packed model's vocabulary."""

from collections.abc import Collection

from syllaba.bundle.model import G2P_FILE, USER_LEXICON_FILE, PackedModel
from syllaba.g2p.model import G2pModel
from syllaba.lexicon import LexiconOptions
from syllaba.lexicon.dictionary import Lexicon, read_lexicon
from syllaba.lexicon.pronunciations import PronunciationEstimator
from syllaba.text.word_boundary import WORD_START


def read_user_lexicon(model: PackedModel) -> Lexicon:
    """The entries that the user gave to the recipe or to LM adaptation."""
    path = model.get_optional_path(USER_LEXICON_FILE)
    return read_lexicon(path) if path else {}


def lookup_pronunciations(
    model: PackedModel,
    units: Collection[str],
    by_rule: PronunciationEstimator,
    user_lexicon: Lexicon,
) -> Lexicon:
    """The user's entries come first, then the language's rules, then the trained G2P model."""
    min_probability = model.get_settings(LexiconOptions).least_variant_share
    lexicon = by_rule.build_lexicon(units, user_lexicon, min_probability)
    missing = [unit for unit in units if unit not in lexicon]
    if missing and (path := model.get_optional_path(G2P_FILE)):
        results = G2pModel.load(path).predict_pronunciations(
            [unit.removeprefix(WORD_START) for unit in missing]
        )
        lexicon |= {u: {g2p.phones: 1.0} for u, g2p in zip(missing, results, strict=True) if g2p}
    return lexicon
