"""Korean, by the Standard Korean Pronunciation rules (표준 발음법)."""
