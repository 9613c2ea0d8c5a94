"""Compiling HCLG with Kaldi's and OpenFst's programs, as mkgraph.sh does."""

import shutil
import tempfile
from pathlib import Path

from syllaba.acoustic.hmm import read_hmm, read_tree
from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import write_lines
from syllaba.kaldi.programs import run_programs
from syllaba.lexicon.lang import require_same_phones
from syllaba.parallel.workers import log_info

COPIED_LANG_FILES = (
    "words.txt",
    "phones.txt",
    "phones/align_lexicon.*",
    "phones/word_boundary.*",
    "phones/optional_silence.*",
    "phones/disambig.*",
    "phones/silence.csl",
)
DETERMINISE_COMMAND = ("fstdeterminizestar", "--use-log=true")


def make_graph(lang_dir: Path, model_dir: Path, graph_dir: Path, scratch_dir: Path) -> None:
    """Fill `graph_dir` from a `lang_dir` that holds G.fst."""
    if not (lang_dir / "G.fst").exists():
        raise SyllabaError(f"{lang_dir} has no G.fst; run utils/format_lm.py")
    require_same_phones(lang_dir, model_dir)
    # After a failure the files stay, so that the step can tell whether the disk is full.
    temporary_dir = Path(tempfile.mkdtemp(dir=scratch_dir))
    try:
        _compile_hclg(lang_dir, model_dir, graph_dir / "HCLG.fst", temporary_dir)
    except SyllabaError as error:
        if "memory" not in str(error) and "bad_alloc" not in str(error):
            raise
        megabytes = (lang_dir / "G.fst").stat().st_size / 1e6
        raise SyllabaError(
            f"{error}\nThe graph of a {megabytes:.0f} MB G.fst does not fit in memory. "
            "Lower lm_first_pass_ngrams; lattice rescoring restores the larger LM."
        ) from None
    shutil.rmtree(temporary_dir)
    (graph_dir / "phones").mkdir()
    for path in (path for pattern in COPIED_LANG_FILES for path in lang_dir.glob(pattern)):
        shutil.copyfile(path, graph_dir / path.relative_to(lang_dir))
    write_lines(graph_dir / "num_pdfs", [str(read_hmm(model_dir).pdf_count)])
    # Decoding compares this copy with the acoustic model's tree.
    shutil.copyfile(model_dir / "tree", graph_dir / "tree")
    log_info(f"  HCLG.fst: {(graph_dir / 'HCLG.fst').stat().st_size / 1e6:.0f} MB")


def _compile_hclg(lang_dir: Path, model_dir: Path, hclg_path: Path, scratch_dir: Path) -> None:
    tree, model_path = read_tree(model_dir / "tree"), model_dir / "final.mdl"
    ilabels_path, disambig_path = scratch_dir / "ilabels", scratch_dir / "disambig_tid.int"
    self_loop_scale = read_hmm(model_dir).self_loop_scale
    run_programs(
        # Remove <unk> from G: in a hypothesis it always counts as an error.
        [
            "fstrmsymbols",
            "--remove-arcs=true",
            "--apply-to-output=true",
            lang_dir / "oov.int",
            lang_dir / "G.fst",
        ],
        ["fsttablecompose", lang_dir / "L_disambig.fst", "-"],
        DETERMINISE_COMMAND,
        ["fstminimizeencoded"],
        ["fstpushspecial"],
        [
            "fstcomposecontext",
            f"--context-size={tree.ContextWidth()}",
            f"--central-position={tree.CentralPosition()}",
            f"--read-disambig-syms={lang_dir / 'phones/disambig.int'}",
            ilabels_path,
        ],
        ["fstarcsort", "--sort_type=ilabel", "-", scratch_dir / "CLG.fst"],
    )
    run_programs(
        [
            "make-h-transducer",
            f"--disambig-syms-out={disambig_path}",
            ilabels_path,
            model_dir / "tree",
            model_path,
        ],
        ["fsttablecompose", "-", scratch_dir / "CLG.fst"],
        DETERMINISE_COMMAND,
        ["fstrmsymbols", disambig_path],
        ["fstrmepslocal"],
        ["fstminimizeencoded"],
        ["add-self-loops", f"--self-loop-scale={self_loop_scale}", "--reorder=true", model_path],
        ["fstconvert", "--fst_type=const", "-", hclg_path],
    )
