"""Selection of subsets of a data dir."""

from pathlib import Path

from syllaba.core.errors import format_unknown_name, make_parse_error
from syllaba.data.datadir import DataDir, read_rows


def select_listed(data: DataDir, id_list: Path, key_type: str) -> DataDir:
    """Keep the utterances or speakers that the first column of `id_list` names."""
    valid_ids, selected_ids = data.get_keys(key_type), set()
    for line_number, key, _ in read_rows(id_list):
        if key not in valid_ids:
            raise make_parse_error(
                id_list, line_number, format_unknown_name(key_type, key, valid_ids)
            )
        selected_ids.add(key)
    return data.select_utterances(
        name for name in data.utt2spk if data.get_keys(key_type, [name]) & selected_ids
    )


def select_evenly_spaced(data: DataDir, count: int) -> DataDir:
    """Keep `count` utterances, evenly spaced in sorted order."""
    names = sorted(data.utt2spk)
    return data.select_utterances({names[index * len(names) // count] for index in range(count)})
