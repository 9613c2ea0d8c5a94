"""One module per layout: `read_corpus(root: Path, encoding: str) -> Iterator[Clip]`."""
