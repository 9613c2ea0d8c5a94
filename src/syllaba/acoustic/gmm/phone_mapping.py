"""Maps a trained model to the phone set of another lang dir, so that it can align with it."""

import shutil
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path

from _kalpy import hmm

from syllaba.acoustic.gmm.model import GmmHmm
from syllaba.acoustic.gmm.tree import PDF_CLASS_KEY
from syllaba.acoustic.hmm import read_tree
from syllaba.core.errors import SyllabaError
from syllaba.features.pipeline import FeaturePipeline
from syllaba.kaldi.formats import read_objects
from syllaba.kaldi.programs import run_programs
from syllaba.lexicon.dictionary import read_base_phones
from syllaba.lexicon.lang import read_symbols


def _find_source_phones(lang_dir: Path, source_dir: Path) -> dict[int, list[int]]:
    """Map each phone ID of `lang_dir` to the source model's phone IDs that it derives from."""
    source_ids, target_ids = (
        read_symbols(source_dir / "phones.txt"),
        read_symbols(lang_dir / "phones.txt"),
    )
    result = {0: [0]}
    for phone, base_phones in read_base_phones(lang_dir / "phones").items():
        # The second candidate keeps the word-position suffix (_B, _I, _E, _S).
        candidates = ([phone], [name + phone[-2:] for name in base_phones], base_phones)
        if not (
            names := next(
                (candidate for candidate in candidates if source_ids.keys() >= set(candidate)), None
            )
        ):
            raise SyllabaError(
                f"{source_dir} has no phone that corresponds to {phone}; train from a flat start"
            )
        result[target_ids[phone]] = [source_ids[name] for name in names]
    return result


def _remap_tree_node(tokens: Iterator[str], phone_maps: Mapping[int, Mapping[int, int]]) -> str:
    """Rewrite one tree node in Kaldi's text format. `phone_maps[key][new_id]` is the old ID."""
    node_type = next(tokens)
    if node_type in ("NULL", "CE"):
        return f"CE {next(tokens)}" if node_type == "CE" else node_type
    key = int(next(tokens))
    if node_type == "TE":
        size, _ = int(next(tokens)), next(tokens)
        nodes = [_remap_tree_node(tokens, phone_maps) for _ in range(size)]
        next(tokens)
        if key != PDF_CLASS_KEY:
            nodes = [nodes[old] if old < size else "NULL" for old in phone_maps[key].values()]
        return f"TE {key} {len(nodes)} ( {' '.join(nodes)} )"
    next(tokens)
    values = set(map(int, takewhile("]".__ne__, tokens)))
    if key != PDF_CLASS_KEY:
        values = {new for new, old in phone_maps[key].items() if old in values}
    _, yes, no, _ = (
        next(tokens),
        *(_remap_tree_node(tokens, phone_maps) for _ in "yn"),
        next(tokens),
    )
    return f"SE {key} [ {' '.join(map(str, sorted(values)))} ] {{ {yes} {no} }}"


def map_model_to_phones(source_dir: Path, lang_dir: Path, output_dir: Path) -> None:
    """A derived phone gets its base phone's pdfs; a fused phone gets some from each component."""
    model, topology, source_phones = (
        GmmHmm(source_dir / "final.mdl"),
        hmm.HmmTopology(),
        _find_source_phones(lang_dir, source_dir),
    )
    read_objects(lang_dir / "topo", topology)
    pdf_class_counts = {phone: topology.NumPdfClasses(phone) for phone in topology.GetPhones()}
    source_topology = model.transitions.GetTopo()
    if any(
        source_topology.NumPdfClasses(source_phones[phone][0]) != size
        for phone, size in pdf_class_counts.items()
    ):
        raise SyllabaError(
            f"{source_dir} has a different number of HMM states per phone; train from a flat start"
        )
    run_programs(["copy-tree", "--binary=false", source_dir / "tree", output_dir / "tree"])
    _, width, centre, _, *tokens = (output_dir / "tree").read_text().split()
    trees = []
    for pdf_class in range(max(pdf_class_counts.values())):
        central_map = {
            new: old[min(pdf_class * len(old) // pdf_class_counts.get(new, 1), len(old) - 1)]
            for new, old in source_phones.items()
        }
        left, right = ({new: old[end] for new, old in source_phones.items()} for end in (-1, 0))
        phone_maps = [*[left] * int(centre), central_map, *[right] * int(width)]
        trees.append(_remap_tree_node(iter(tokens), dict(enumerate(phone_maps))))
    root = f"TE {PDF_CLASS_KEY} {len(trees)} ( {' '.join(trees)} )"
    (output_dir / "tree").write_text(
        f"ContextDependency {width} {centre} ToPdf {root} EndContextDependency\n"
    )
    model.transitions = hmm.TransitionModel(read_tree(output_dir / "tree"), topology)
    model.write(output_dir / "final.mdl")
    FeaturePipeline.read(source_dir).write(output_dir)
    shutil.copyfile(lang_dir / "phones.txt", output_dir / "phones.txt")
