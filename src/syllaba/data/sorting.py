"""Kaldi's scripts need utterances to sort as their speakers do. Our steps take any order."""

from itertools import pairwise

from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir, get_key_type

# A separator must sort below whatever follows a speaker's id inside a longer one, as in kim-2.
SEPARATORS = "-+!"


def has_kaldi_order(utt2spk: dict[str, str]) -> bool:
    return all(utt2spk[a] <= utt2spk[b] for a, b in pairwise(sorted(utt2spk)))


def ensure_kaldi_order(data: DataDir) -> DataDir:
    """Return `data` itself, or if necessary a copy whose utterance ids start with the speaker's."""
    if has_kaldi_order(data.utt2spk):
        return data
    for separator in SEPARATORS:
        # An id that equals its speaker id marks an unknown speaker, and must remain equal to it.
        new_ids = {
            old: old if old == speaker else f"{speaker}{separator}{old}"
            for old, speaker in data.utt2spk.items()
        }
        utt2spk = {new: data.utt2spk[old] for old, new in new_ids.items()}
        if len(utt2spk) == len(new_ids) and has_kaldi_order(utt2spk):
            break
    else:
        raise SyllabaError("cannot produce Kaldi's sort order; remove ! from the speaker ids")
    renamed = ("utterance",) if "segments" in data.tables else ("utterance", "recording")
    return DataDir(
        {
            name: {new_ids[key]: table[key] for key in table}
            if get_key_type(name) in renamed
            else table
            for name, table in data.tables.items()
        }
    )
