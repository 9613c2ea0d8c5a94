"""Arguments and setup shared by the acoustic training and alignment commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from syllaba.acoustic import AlignOptions, TreeOptions, TriphoneOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions, Options

if TYPE_CHECKING:
    from syllaba.acoustic.gmm.train import TrainingContext


class AcousticCommand(Command):
    def __init__(
        self,
        description: str | None,
        *option_classes: type[Options],
        source: str = "",
        version: int = 1,
    ) -> None:
        """`source` is the help text of the source model dir; if empty, there is no such input."""
        super().__init__(description, version=version)
        self.add_options(*option_classes, AlignOptions, JobOptions)
        self.add_input("data", "data dir with features and transcripts")
        self.add_input("lang", "lang dir")
        if source:
            self.add_input("source", source)
        self.add_output("output", "directory for the model and its alignments")
        self.args = self.parse()

    @contextmanager
    def open_context(self) -> Iterator["TrainingContext"]:
        with self.step() as step, self.workers() as workers:
            from syllaba.acoustic.gmm.train import TrainingContext, read_training_data

            data, options = read_training_data(self.args.data), self.options(AlignOptions)
            yield TrainingContext(
                data, self.args.lang, step.draft, step.get_checkpoint_dir(), options, workers
            )


def run_triphone_command(description: str | None, option_class: type[TriphoneOptions]) -> None:
    command = AcousticCommand(
        description, option_class, TreeOptions, source="model dir with alignments"
    )
    with command.open_context() as context:
        from syllaba.acoustic.gmm.train import train_triphones

        options = command.options(option_class)
        train_triphones(context, command.args.source, options, command.options(TreeOptions))
