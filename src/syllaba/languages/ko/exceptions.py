"""Classes of syllables and roots that the G2P rules test and that Kiwi does not tag.

data/word_classes.tsv describes each class.
"""

from syllaba.languages.data_files import read_data_lines, read_data_mapping

_CLASSES = read_data_mapping("ko", "word_classes.tsv")

SINO_KOREAN = frozenset(read_data_lines("ko", "sino_korean_syllables.txt"))
ENDING_STARTS = frozenset(_CLASSES["ending_starts"].split())
HI_FORMS = frozenset(_CLASSES["hi_forms"].split())
UNAMBIGUOUS_STEM_ENDS = frozenset(_CLASSES["unambiguous_stem_ends"].split())
NASAL_STEM_ENDS = frozenset(_CLASSES["nasal_stem_ends"].split())
LAX_ENDING_STARTS = frozenset(_CLASSES["lax_ending_starts"].split())
L_SUFFIXES = frozenset(_CLASSES["l_suffixes"].split())
TENSED_HEADS = tuple(_CLASSES["tensed_heads"].split())
TENSING_MODIFIERS = tuple(_CLASSES["tensing_modifiers"].split())
NATIVE_HOMOGRAPHS = frozenset(_CLASSES["native_homographs"].split())
NON_SUFFIX_HEADS = frozenset(_CLASSES["non_suffix_heads"].split())
TENSED_SUFFIXES = frozenset(_CLASSES["tensed_suffixes"].split())
TENSED_ROOTS = frozenset(_CLASSES["tensed_roots"].split())
I_NOUNS = tuple(_CLASSES["i_nouns"].split())
I_STEMS = tuple(_CLASSES["i_stems"].split())
Y_SUFFIXES = frozenset(_CLASSES["y_suffixes"].split())
ROOTS_IN_S = frozenset(_CLASSES["roots_in_s"].split())
I_ROOTS = I_NOUNS + I_STEMS
