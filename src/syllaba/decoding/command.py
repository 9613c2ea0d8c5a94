"""The arguments of the commands that tune a system on dev and write its transcripts."""

import argparse
from pathlib import Path

from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions
from syllaba.scoring import ScoreOptions


class TuningCommand(Command):
    def __init__(self, description: str | None) -> None:
        super().__init__(description)
        self.add_options(LanguageOptions, ScoreOptions, JobOptions)
        self.add_argument("--sets", default="dev test", help="the set name of each decode dir")
        self.add_input("words", "lang or graph dir, for its words.txt")
        self.add_input("references", "the text file of dev")
        self.add_input("lattices", "decode dirs, that of dev first", nargs="+")
        self.add_output("output", "directory for the system")

    def parse(self) -> argparse.Namespace:
        args = super().parse()
        if len(args.sets.split()) != len(args.lattices):
            self.error(f"--sets should name {len(args.lattices)} sets, one for each decode dir")
        return args

    @staticmethod
    def get_decode_dirs(args: argparse.Namespace) -> dict[str, Path]:
        return dict(zip(args.sets.split(), args.lattices, strict=True))
