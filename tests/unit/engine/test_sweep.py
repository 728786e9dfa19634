from agency.engine.sweep import FATAL_CRASHES, to_send
from agency.store.recovery import Sighting, Situation

DUE = {Situation.UNSENT}


def test_a_card_that_kills_its_worker_is_the_only_one_of_a_thousand_to_be_given_up():
    crashes, poison = dict.fromkeys(range(1000), 0), 500

    while sent := to_send(
        [Sighting(id, "job", Situation.UNSENT, count, 1) for id, count in crashes.items()], DUE
    ):
        for id in sent:
            if poison in sent:
                crashes[id] += 1
            else:
                del crashes[id]

    assert crashes == {poison: FATAL_CRASHES}


def test_suspects_wait_while_another_is_out_and_other_cards_do_not():
    seen = [
        Sighting(1, "job", Situation.OUT, 2, 1),
        Sighting(2, "job", Situation.UNSENT, 2, 1),
        Sighting(3, "job", Situation.UNSENT, 1, 1),
    ]

    assert to_send(seen, DUE) == [3]
