#!/usr/bin/env python3
"""Copy a data dir, with additive noise, speed perturbation or simulated domains.

With none of --snrs, --speeds and --domains, only the tables are copied.
"""

import _toolchain

from syllaba.augmentation import AugmentOptions, list_audio_files
from syllaba.data.datadir import list_referenced_audio
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions

command = Command(__doc__, version=2)
command.add_options(AugmentOptions, JobOptions)
command.add_input("data", "data dir")
command.add_output("output", "new data dir")
args = command.parse()
options = command.options(AugmentOptions)
# wav.scp holds absolute paths.
command.record_values(place=args.output.absolute())
audio = []
if options.changes_audio:
    # A directory's digest leaves out the content of its audio files.
    audio = list_referenced_audio(args.data) + list_audio_files(args.data)
    audio += list_audio_files(options.noise) if options.noise else []

with command.step({"audio": audio}) as step, command.workers() as workers:
    from syllaba.data.validation import validate_data_dir

    data = validate_data_dir(args.data, absolute_paths=True).require_valid()
    if options.changes_audio:
        from syllaba.augmentation.augment import augment_data_dir

        augment_data_dir(data, step.draft, step.output, step.scratch_dir, options, workers)
    else:
        data.write(step.draft)
