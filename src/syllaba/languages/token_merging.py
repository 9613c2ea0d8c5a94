"""Restores user words that a segmenter split because they are not in its dictionary."""

from collections.abc import Collection, Sequence

MAX_MERGED_TOKENS = 8


def merge_tokens(tokens: Sequence[str], words: Collection[str]) -> list[str]:
    """Merge each sequence of `tokens` that forms one of `words`, longest match first."""
    merged, start = [], 0
    while start < len(tokens):
        ends = range(min(start + MAX_MERGED_TOKENS, len(tokens)), start + 1, -1)
        end = next((end for end in ends if "".join(tokens[start:end]) in words), start + 1)
        merged.append("".join(tokens[start:end]))
        start = end
    return merged
