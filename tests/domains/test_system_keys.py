import json
import os

import pytest

from helpers import run_command


@pytest.mark.parametrize(
    ("system", "key", "message"),
    [
        ("other", "other.units", "other.units would have no effect: all systems share this"),
        ("first", "first.variants", "the first system's keys take no prefix"),
        ("frist", "other.variants", "did you mean 'first'"),
    ],
)
def test_ineffective_system_key_is_rejected(tmp_path, system, key, message):
    conf = json.dumps({"systems": "first other", key: "syllable"})
    environment = os.environ | {"SYLLABA_CONF": conf, "SYLLABA_SYSTEM": system}
    result = run_command(
        "steps/train_system.py", *(tmp_path / n for n in "abcdefg"), status=1, env=environment
    )
    assert message in result.stderr
