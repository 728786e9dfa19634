"""Building the same thing again."""

from tests.support.software import Crew, build, cart, page, repository


def test_a_rerun_of_the_software_team_makes_no_call(user, model):
    repository(user, **{"README.md": f"# {user.folder.name}\n"})
    Crew(model, page(), cart())
    first = build(user, "shop")

    again = build(user, "shop")

    assert (first.json["calls"], again.json["calls"], again.json["reused"]) == (10, 0, 10)
