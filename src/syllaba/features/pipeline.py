"""The feature pipeline of a model: CMVN, then deltas, or splicing and an LDA+MLLT transform."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from _kalpy import feat

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import write_lines
from syllaba.data.datadir import DataDir
from syllaba.kaldi.formats import (
    Floats,
    encode_array,
    read_matrix,
    to_kaldi,
    to_numpy,
    write_binary,
)

KALDI_DEFAULT_CONTEXT = 4


def apply_transform(frames: Floats, transform: Floats) -> Floats:
    """Apply a linear transform, or an affine one, whose last column is the offset."""
    dimension = frames.shape[1]
    result = frames @ transform[:, :dimension].T
    return result + transform[:, dimension] if transform.shape[1] > dimension else result


@dataclass(frozen=True)
class FeaturePipeline:
    """Deltas if `context` is None; otherwise spliced frames, projected by `matrix` if given."""

    context: tuple[int, int] | None = None
    matrix: Floats | None = None

    @classmethod
    def read(cls, model_dir: Path) -> Self:
        def read_options(name: str) -> str:
            return (model_dir / name).read_text().strip() if (model_dir / name).exists() else ""

        for name in ("cmvn_opts", "delta_opts"):
            if read_options(name) not in ("", "--norm-vars=false"):
                raise SyllabaError(f"{model_dir / name}: only Kaldi's defaults are supported")
        if not (model_dir / "final.mat").exists():
            return cls()
        splice_options = dict(
            re.findall(r"--(left|right)-context=(\d+)", read_options("splice_opts"))
        )
        left, right = (
            int(splice_options.get(side, KALDI_DEFAULT_CONTEXT)) for side in ("left", "right")
        )
        return cls((left, right), read_matrix(model_dir / "final.mat"))

    def write(self, model_dir: Path) -> None:
        write_lines(model_dir / "cmvn_opts", ["--norm-vars=false"])
        if self.context and self.matrix is not None:
            splicing = "--left-context={} --right-context={}".format(*self.context)
            write_lines(model_dir / "splice_opts", [splicing])
            write_binary(model_dir / "final.mat", encode_array(self.matrix))

    def apply(self, normalised: Floats) -> Floats:
        if self.context is None:
            return to_numpy(feat.compute_deltas(feat.DeltaFeaturesOptions(), to_kaldi(normalised)))
        left, right = self.context
        frame_indices = np.arange(len(normalised))[:, None] + np.arange(-left, right + 1)
        spliced = normalised.take(frame_indices, axis=0, mode="clip").reshape(len(normalised), -1)
        if self.matrix is None:
            return spliced
        if self.matrix.shape[1] - spliced.shape[1] not in (0, 1):
            expected = self.matrix.shape[1] // (left + 1 + right)
            raise SyllabaError(
                f"feature dimension is {normalised.shape[1]}; final.mat expects {expected}"
            )
        return apply_transform(spliced, self.matrix)

    def read_frames(self, data: DataDir, utterances: Sequence[str]) -> Iterator[Floats]:
        """Yield each utterance's features after speaker mean normalisation and `apply`."""
        means = {}
        for name in utterances:
            speaker = data.utt2spk[name]
            if speaker not in means:
                sums = read_matrix(data.tables["cmvn.scp"][speaker])[0]
                means[speaker] = sums[:-1] / sums[-1]
            yield self.apply(read_matrix(data.tables["feats.scp"][name]) - means[speaker])
