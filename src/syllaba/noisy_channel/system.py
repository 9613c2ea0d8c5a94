"""The noisy channel as a LatticePostprocessor: from lattices of phonemic syllables to words."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from syllaba.core.errors import SyllabaError
from syllaba.decoding import DEFAULT_CONSTANTS, DecodingConstants
from syllaba.decoding.best_path import LatticeScales, TokenTable
from syllaba.decoding.lattices import Lattice
from syllaba.decoding.mbr import MbrPostprocessor
from syllaba.decoding.postprocessing import SYSTEM_FILE, Hypothesis, WordSpan
from syllaba.noisy_channel import ChannelSearchOptions, DecodingParameters
from syllaba.noisy_channel.decoder import ChannelDecoder
from syllaba.noisy_channel.input_lattice import InputLattice
from syllaba.noisy_channel.lattices import convert_lattice, split_token
from syllaba.noisy_channel.model import CORRUPT_FILE_ERRORS, Channel, ChannelWeights, read_json
from syllaba.parallel.resource import WorkerResource

DEFAULT_PARAMETERS = DecodingParameters()


class BoundChannel(WorkerResource):
    """A channel, with the source tokens of each token in a recogniser's words.txt."""

    def __init__(self, channel_dir: Path, lang_dir: Path) -> None:
        super().__init__(channel_dir, lang_dir)
        self.channel, table = Channel.load(channel_dir), TokenTable(lang_dir)
        self.source_tokens = {
            token_id: split_token(token, self.channel.sound_kind)
            for token_id, token in table.tokens.items()
        }
        vocabulary = self.channel.source_ids
        is_known = [part in vocabulary for parts in self.source_tokens.values() for part in parts]
        if table.has_word_boundaries or 2 * sum(is_known) < len(is_known):
            raise SyllabaError(
                f"the units of {lang_dir} are not the source tokens of {channel_dir}; "
                "make them with steps/prepare_units.py --spells-sounds true"
            )


@dataclass(frozen=True)
class ChannelPostprocessor:
    bound_channel: BoundChannel
    weights: ChannelWeights
    search_options: ChannelSearchOptions
    # The number of sampled paths for MBR decoding.
    sample_count: int
    # If set, the channel's input is this postprocessor's hypothesis, not the whole lattice.
    first_stage: MbrPostprocessor | None
    parameters: DecodingParameters = DEFAULT_PARAMETERS

    @classmethod
    def load(
        cls,
        system_dir: Path,
        channel_dir: Path,
        lang_dir: Path,
        constants: DecodingConstants = DEFAULT_CONSTANTS,
        parameters: DecodingParameters = DEFAULT_PARAMETERS,
    ) -> Self:
        path = system_dir / SYSTEM_FILE
        try:
            content = read_json(path)
            weights, settings = ChannelWeights.from_mapping(content["weights"]), content["channel"]
            options = ChannelSearchOptions(
                float(settings["search_beam"]), int(settings["max_spellings"])
            )
            scales = settings["best_path"] and LatticeScales(**settings["best_path"])
            sample_count = int(settings["draws"])
        except CORRUPT_FILE_ERRORS:
            message = f"{path} is damaged, or was not written by steps/tune_channel.py"
            raise SyllabaError(message) from None
        first_stage = scales and MbrPostprocessor(lang_dir, scales, constants)
        bound_channel = BoundChannel(channel_dir, lang_dir)
        return cls(bound_channel, weights, options, sample_count, first_stage, parameters)

    def save(self, system_dir: Path) -> None:
        scales = self.first_stage and self.first_stage.scales._asdict()
        settings = {**asdict(self.search_options), "draws": self.sample_count, "best_path": scales}
        content = {"weights": self.weights._asdict(), "spells_sounds": False, "channel": settings}
        (system_dir / SYSTEM_FILE).write_text(json.dumps(content))

    @property
    def scales(self) -> LatticeScales:
        return LatticeScales(1 / self.weights.acoustic, 0)

    @property
    def decoder(self) -> ChannelDecoder:
        return ChannelDecoder(
            self.bound_channel.channel, self.weights, self.search_options, self.parameters
        )

    def build_input_lattice(self, lattice: Lattice) -> InputLattice:
        if not self.first_stage:
            source_tokens, beam = self.bound_channel.source_tokens, self.search_options.search_beam
            return convert_lattice(lattice, source_tokens, self.weights.acoustic, beam)
        token_type = self.bound_channel.channel.sound_kind
        tokens = self.first_stage.decode_mbr(lattice)
        return InputLattice.from_units(
            [(t.token_id, split_token(t.text, token_type)) for t in tokens]
        )

    def get_hypotheses(self, lattices: Iterable[Lattice]) -> Iterator[Hypothesis]:
        input_lattices = map(self.build_input_lattice, lattices)
        for token_ids, words in self.decoder.decode_lattices(input_lattices, self.sample_count):
            yield Hypothesis(token_ids, [WordSpan(*word) for word in words])
