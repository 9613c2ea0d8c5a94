#!/usr/bin/env python3
"""Download a corpus from its publisher and unpack it. An interrupted download resumes."""

import _toolchain

from syllaba.corpora import DownloadOptions
from syllaba.pipeline.command import Command

command = Command(__doc__)
command.add_options(DownloadOptions)
command.add_output("output", "directory for the corpus")
args = command.parse()

with command.step() as step:
    from syllaba.corpora.download import download_corpus

    download_corpus(args.url, step.draft, step.get_checkpoint_dir() / "archives")
