"""Grouping a data dir's utterances by utt2domain."""

import re
from collections import defaultdict
from collections.abc import Collection

from syllaba.core.errors import SyllabaError, format_truncated_list, format_unknown_name
from syllaba.data.datadir import DataDir

# A domain name is used as a directory name and in phone names.
DOMAIN_NAME = re.compile(r"\w[\w-]*")
# The domain of a data dir that has no utt2domain.
DEFAULT_DOMAIN = "all"


def group_by_domain(data: DataDir, valid_domains: Collection[str] = ()) -> dict[str, list[str]]:
    """Return each domain's utterances, largest domain first. `known` lists the valid domains."""
    utt2domain = data.tables.get("utt2domain", dict.fromkeys(data.utt2spk, DEFAULT_DOMAIN))
    grouped = defaultdict(list)
    if missing := sorted(name for name in data.utt2spk if not utt2domain.get(name)):
        raise SyllabaError(
            f"utt2domain should name the domain of: {format_truncated_list(missing)}"
        )
    for name in sorted(data.utt2spk):
        grouped[utt2domain[name]].append(name)
    for domain, (first, *_) in grouped.items():
        if not DOMAIN_NAME.fullmatch(domain):
            message = f"a domain's name may hold only letters, digits, _ and -, not '{domain}'"
            raise SyllabaError(f"utt2domain, at {first}: {message}")
        if valid_domains and domain not in valid_domains:
            message = format_unknown_name("domain", domain, valid_domains)
            raise SyllabaError(
                f"utt2domain, at {first}: {message} Training has: {', '.join(valid_domains)}"
            )
    return dict(sorted(grouped.items(), key=lambda item: (-len(item[1]), item[0])))


def split_by_domain(data: DataDir, valid_domains: Collection[str] = ()) -> dict[str, DataDir]:
    return {
        domain: data.select_utterances(names)
        for domain, names in group_by_domain(data, valid_domains).items()
    }
