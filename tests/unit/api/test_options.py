from agency.api.options import submission


def test_one_field_may_be_given_as_a_string():
    asked = submission("extract", "a.txt", None, {"fields": "vendor"})

    assert list(asked.output["properties"]) == ["vendor"]
