"""The HMM topology of each phone, in Kaldi's text format."""

from collections.abc import Iterator, Mapping, Sequence

SELF_LOOP_PROBABILITY = 0.75
FORWARD_PROBABILITY = 1 - SELF_LOOP_PROBABILITY
# For each emitting state, the probability of each next state.
Transitions = list[Mapping[int, float]]


def build_left_to_right_hmm(state_count: int, *, skips: bool) -> Transitions:
    """With `skips`, a state may skip its successor, so 3 states last at least 2 frames."""
    transitions: Transitions = []
    for state in range(state_count):
        # State 0 never skips to the final state, which would allow a phone of 1 frame.
        can_skip = skips and state + 2 <= state_count and (state > 0 or state_count > 2)
        next_states = [state + 1, state + 2] if can_skip else [state + 1]
        forward = dict.fromkeys(next_states, FORWARD_PROBABILITY / len(next_states))
        transitions.append({state: SELF_LOOP_PROBABILITY} | forward)
    return transitions


def build_silence_hmm(state_count: int) -> Transitions:
    """The states between the first and the last are fully connected."""
    if state_count < 3:
        return build_left_to_right_hmm(state_count, skips=False)
    probability = 1 / (state_count - 1)
    return [
        dict.fromkeys(range(state_count - 1), probability),
        *[dict.fromkeys(range(1, state_count), probability)] * (state_count - 2),
        {state_count - 1: SELF_LOOP_PROBABILITY, state_count: FORWARD_PROBABILITY},
    ]


def format_topology(hmms: Sequence[tuple[Sequence[int], Transitions]]) -> Iterator[str]:
    """Yield the lines of `topo`. Each HMM comes with the ids of the phones that use it."""
    yield "<Topology>"
    for phone_ids, transitions in hmms:
        yield from ("<TopologyEntry>", "<ForPhones>", " ".join(map(str, phone_ids)), "</ForPhones>")
        for state, next_states in enumerate(transitions):
            arcs = " ".join(f"<Transition> {to} {p:.6g}" for to, p in next_states.items())
            yield f"<State> {state} <PdfClass> {state} {arcs} </State>"
        yield from (f"<State> {len(transitions)} </State>", "</TopologyEntry>")
    yield "</Topology>"
