"""One small run on synthetic Thai. Kaldi's own programs read its models and alignments."""

import csv
import json
import re
import subprocess
from collections import defaultdict

import numpy as np
import pytest

from helpers import run_command, write_file
from syllaba.acoustic.gmm.model import GmmHmm
from syllaba.acoustic.gmm.phone_mapping import map_model_to_phones
from syllaba.data.datadir import read_table
from syllaba.lexicon.dictionary import read_base_phones
from syllaba.lexicon.lang import read_symbols

CONF = """
synthesis_minutes=6
synthesis_test_minutes=0.5
synthesis_voices=16
synthesis_test_voices=4
synthesis_draws=300
mono_gaussians=250
mono_iterations=8
tri1_iterations=3
tri2_iterations=3
tri3_iterations=4
tri3_gaussians=500
systems=baseline zero_length sharing separate adapted attribute
zero_length.variants=cluster_drop r_to_l kw_to_f
separate.variants=cluster_drop
separate.elided_phones=fused
adapted.domain_lms=true
swept_systems=
test_sets=dev
"""


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    directory = tmp_path_factory.mktemp("spontaneous")
    arguments = ["--config", write_file(directory / "small.conf", CONF), "--workdir", directory]
    result = run_command("egs/thai_spontaneous/run.sh", *arguments)
    write_file(directory / "first.log", result.stderr)
    return directory


def run_kaldi_to_table(program, *arguments):
    result = subprocess.run([program, *arguments], capture_output=True, text=True, check=True)
    return {name: fields for name, *fields in map(str.split, result.stdout.splitlines())}


def read_alignments(model):
    """Map each utterance ID to its (phone name, per-frame pdf IDs) pairs."""
    names = {phone_id: name for name, phone_id in read_symbols(model / "phones.txt").items()}
    files = model / "final.mdl", f"ark:gunzip -c '{model}/ali.1.gz' |", "ark,t:-"
    pdfs, result = run_kaldi_to_table("ali-to-pdf", *files), {}
    for name, fields in run_kaldi_to_table("ali-to-phones", "--write-lengths", *files).items():
        frames = np.split(np.array(pdfs[name], int), np.cumsum(list(map(int, fields[1::3])))[:-1])
        result[name] = [
            (names[int(p)], phone_frames)
            for p, phone_frames in zip(fields[::3], frames, strict=True)
        ]
    return result


def load_tree_lookup(model):
    """Return a function from a triphone to the pdf IDs of its three HMM states."""
    command = ["copy-tree", "--binary=false", model / "tree", "-"]
    tokens = iter(subprocess.check_output(command, text=True).split()[4:])
    phone_ids = read_symbols(model / "phones.txt")

    def parse_node():
        kind = next(token for token in tokens if token not in "(){}")
        if kind in ("CE", "NULL"):
            return kind == "CE" and int(next(tokens))
        key = int(next(tokens))
        if kind == "TE":
            return key, None, [parse_node() for _ in range(int(next(tokens)))]
        yes = {int(token) for token in iter(tokens.__next__, "]") if token != "["}
        return key, yes, [parse_node(), parse_node()]

    def lookup_pdf(node, event):
        while isinstance(node, tuple):
            key, yes, children = node
            node = children[event[key] if yes is None else event[key] not in yes]
        return node

    root = parse_node()
    return lambda window: [
        lookup_pdf(root, [*map(phone_ids.get, window), pdf_class]) for pdf_class in range(3)
    ]


def group_phones_by_pdf(model):
    phone_sets = defaultdict(set)
    for phones in read_alignments(model).values():
        for phone, pdfs in phones:
            for pdf in pdfs:
                phone_sets[pdf].add(phone)
    return phone_sets


def read_tsv(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def test_zero_length_phone_takes_no_frame_but_changes_neighbour_pdfs(workdir):
    model = workdir / "exp/models/zero_length/shared"
    pdfs = load_tree_lookup(model)
    lengths, elisions, changed = read_table(workdir / "data/train/utt2num_frames"), 0, 0
    for name, phones in read_alignments(model).items():
        assert sum(len(frames) for _, frames in phones) == int(lengths[name])
        for index, (phone, frames) in enumerate(phones):
            if "<" in phone:
                window = [neighbour for neighbour, _ in phones[index - 1 : index + 2]]
                # The marked phones are adjacent, so the elided phone has no frame.
                assert window[0].endswith(f">{phone[-1]}")
                assert set(frames) <= set(pdfs(window))
                elisions += 1
                changed += pdfs(window) != pdfs([re.sub("[<>].*", "", p) for p in window])
    assert elisions > 30
    assert changed > 0


def test_pdfs_are_shared_across_phones_only_with_tree_roots_all(workdir):
    def count_max_phones_per_pdf(system):
        phone_sets = group_phones_by_pdf(workdir / f"exp/models/{system}/shared").values()
        return max(len({phone.rstrip("01234") for phone in phones}) for phones in phone_sets)

    assert count_max_phones_per_pdf("baseline") == 1
    assert count_max_phones_per_pdf("sharing") > 1


def test_tree_has_domain_questions(workdir):
    system = workdir / "exp/models/attribute"
    other = (system / "dict/domains.txt").read_text().split()[1]
    utt2domain = read_table(workdir / "data/train/utt2domain")
    pdfs, differs = load_tree_lookup(system / "shared"), set()
    for name, aligned in read_alignments(system / "shared").items():
        phones = [phone for phone, _ in aligned]
        assert {phone.endswith(f"~{other}") for phone in phones} == {utt2domain[name] == other}
        for window in zip(phones, phones[1:], phones[2:], strict=False):
            if utt2domain[name] == other:
                differs.add(pdfs(window) != pdfs([phone.split("~")[0] for phone in window]))
    assert differs == {True, False}
    assert {path.name for path in (workdir / "exp/decodes/attribute").glob("graph_*")} == {
        "graph_careful",
        "graph_casual",
    }


def test_skip_transitions_give_min_duration_of_two_frames(workdir):
    phones = read_alignments(workdir / "exp/tri3").values()
    assert min(len(frames) for phone_frames in phones for _, frames in phone_frames) == 2


def test_separate_models_have_cluster_phones(workdir):
    utt2domain = read_table(workdir / "data/train/utt2domain")
    for domain in ("careful", "casual"):
        model = workdir / "exp/models/separate/domains" / domain
        assert {utt2domain[name] for name in read_alignments(model)} == {domain}
        assert {"kh+r"} in group_phones_by_pdf(model).values()


def test_quinphone_tree_has_questions_on_outer_positions(workdir, tmp_path):
    inputs = [workdir / "data/train", workdir / "data/lang", workdir / "exp/tri1"]
    sizes = ["--leaves", "400", "--gaussians", "400", "--iterations", "2"]
    run_command("steps/train_deltas.py", "--context-width", "5", *sizes, *inputs, tmp_path / "wide")
    command = ["copy-tree", "--binary=false", tmp_path / "wide/tree", "-"]
    assert {"0", "4"} & set(re.findall(r"SE (\d)", subprocess.check_output(command, text=True)))


def test_mapped_model_gives_derived_phones_their_base_pdfs(workdir, tmp_path):
    source, lang = workdir / "exp/tri2", workdir / "exp/models/zero_length/lang"
    map_model_to_phones(source, lang, tmp_path)
    origins, rng = read_base_phones(lang / "phones"), np.random.default_rng(0)
    source_lookup, mapped_lookup = load_tree_lookup(source), load_tree_lookup(tmp_path)
    for window in rng.choice(list(origins), (500, 3)):
        assert mapped_lookup(window) == source_lookup([origins[phone][0] for phone in window])


def test_diagnostics_recover_realised_variant_rates(workdir, tmp_path):
    system = workdir / "exp/models/zero_length"
    directories = [system / name for name in ("dict", "lang", "shared")]
    run_command("steps/diagnose_alignments.py", workdir / "data/train", *directories, tmp_path)
    realised_rates = read_tsv(workdir / "data/synthetic/realised_rates.tsv")
    expected_rows = {
        (row["domain"], row["change"]): row for row in realised_rates if row["set"] == "train"
    }
    actual_rows = read_tsv(tmp_path / "rules.tsv")
    assert len(actual_rows) == 6
    for row in actual_rows:
        expected = expected_rows[row["domain"], row["rule"]]
        assert row["chances"] == expected["chances"]
        # Loose tolerance: the models are trained on only six minutes.
        assert float(row["rate"]) == pytest.approx(float(expected["rate"]), abs=20)


def test_adaptation_method_depends_on_occupancy(workdir, tmp_path):
    def adapt_model(name, map_frames, ml_frames):
        limits = ["--map-frames", map_frames, "--ml-frames", ml_frames]
        inputs = [workdir / "data/train", workdir / "data/lang", workdir / "exp/tri3"]
        run_command("steps/adapt_to_domains.py", *limits, *inputs, tmp_path / name)
        return json.loads((tmp_path / name / "casual/adaptation.json").read_text())

    mllr, mixed = adapt_model("mllr", 1e6, 1e6), adapt_model("mixed", 20, 50)
    assert mllr["states"]["mllr"] == sum(mixed["states"].values())
    assert min(mixed["states"].values()) > 0
    assert mllr["log_likelihoods"][0] < mllr["log_likelihoods"][-1] < mixed["log_likelihoods"][-1]
    shared, adapted = (
        GmmHmm(m / "final.mdl") for m in (workdir / "exp/tri3", tmp_path / "mixed/casual")
    )
    assert adapted.gmms.NumGauss() == shared.gmms.NumGauss()
    assert adapted.transitions.Compatible(shared.transitions)


def test_domain_lms_are_tuned_on_their_dev_subsets(workdir):
    lms = workdir / "data/domain_lms/domains"
    careful, casual = (json.loads(p.read_text()) for p in sorted(lms.glob("*/summary.json")))
    assert set(careful["sources"]) == {"transcripts.careful", "transcripts.casual"}
    assert careful["first_pass"]["perplexity"] != casual["first_pass"]["perplexity"]
    assert len(list((workdir / "exp/decodes/adapted").glob("graph_*"))) == 2


def test_all_systems_decode_and_best_by_domain_is_best_on_dev(workdir):
    results = [row for row in read_tsv(workdir / "exp/results.tsv") if row["set"] == "dev"]
    rates = {row["system"]: float(row["rate"]) for row in results if row["unit"] == "word"}
    assert len(rates) == 7
    assert max(rates.values()) < 70
    assert rates["best_by_domain"] == min(rates.values())


def test_the_report_has_the_papers_tables_and_names_its_data(workdir):
    report = (workdir / "exp/RESULTS.md").read_text()
    for title in ("Table 4", "Table 6", "Table 7", "Table 8", "Figure 1"):
        assert f"## {title}:" in report
    assert "All speech here is synthetic" in report


def test_sweep_trains_each_shared_stage_once(workdir):
    log = (workdir / "first.log").read_text()
    for step in ("train_mono", "train_deltas", "train_lda_mllt", "train_sat"):
        assert log.count(f"{step}.py:") == 1
    main = (workdir / "exp/tri3/final.mdl").read_bytes()
    assert (workdir / "exp/models/adapted/shared/final.mdl").read_bytes() == main
    arguments = ["--config", workdir / "small.conf", "--workdir", workdir, "--dry-run"]
    sweep = ["--swept-systems", "attribute", "--swept-leaves", "220 240"]
    plan = run_command("egs/thai_spontaneous/run.sh", *arguments, *sweep).stdout
    trainings = re.findall(r"(\S+) would be built", "\n".join(re.findall("(?m)^train_.*", plan)))
    assert trainings == ["exp/models/attribute_220", "exp/models/attribute_240"]
