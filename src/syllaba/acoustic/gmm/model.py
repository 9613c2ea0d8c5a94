"""Kaldi's .mdl file: an HMM with one diagonal GMM for each pdf."""

from functools import cached_property, lru_cache
from pathlib import Path

from _kalpy import gmm, hmm

from syllaba.acoustic.description import KALDI_GMM
from syllaba.acoustic.gmm.gaussians import Gaussians
from syllaba.acoustic.hmm import Hmm
from syllaba.kaldi.formats import read_objects, write_objects


class GmmHmm(Hmm):
    def __init__(self, path: Path, self_loop_scale: float = KALDI_GMM.self_loop_scale) -> None:
        super().__init__(hmm.TransitionModel(), self_loop_scale)
        self.gmms = gmm.AmDiagGmm()
        read_objects(path, self.transitions, self.gmms)

    def write(self, path: Path) -> None:
        write_objects(path, self.transitions, self.gmms)

    @cached_property
    def gaussians(self) -> Gaussians:
        return Gaussians(self.gmms)


@lru_cache(maxsize=2)
def load_gmm_hmm(path: Path) -> GmmHmm:
    """A training worker's cache between tasks. The caller must not modify the result."""
    return GmmHmm(path)
