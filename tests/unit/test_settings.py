import re

import pytest

from agency.errors import AgencyError
from agency.settings import DEFAULT, LOCAL, load_settings

SAVED = """
model = "big"
model_url = "https://a.example/v1"
api_key = "sk-file"
context_tokens = 200000
price = { input = 1, output = 2 }

[models.other]
name = "small"
url = "https://b.example/v1"
"""


@pytest.fixture
def load(tmp_path):
    def with_file(text="", **variables):
        (file := tmp_path / "agency.toml").write_text(text)
        return load_settings({f"AGENCY_{k.upper()}": v for k, v in variables.items()}, file)

    return with_file


def keys(settings):
    return {endpoint.url: endpoint.key for endpoint in settings.endpoints.values()}


def test_a_providers_key_in_the_environment_selects_nothing(tmp_path):
    settings = load_settings({"OPENAI_API_KEY": "sk-stray"}, tmp_path / "none.toml")

    assert (settings.default_alias, settings.endpoints) == (LOCAL, {})


def test_a_key_goes_only_to_the_endpoint_that_it_was_set_for(load):
    assert keys(load(SAVED)) == {"https://a.example/v1": "sk-file", "https://b.example/v1": None}
    assert set(keys(load(SAVED, model_url="https://c.example/v1")).values()) == {None}


def test_a_named_model_takes_its_key_from_the_variable_that_it_names(load, monkeypatch):
    monkeypatch.setenv("B_KEY", "sk-b\n")

    assert keys(load(SAVED + 'api_key_env = "B_KEY"'))["https://b.example/v1"] == "sk-b"


def test_one_models_price_and_window_are_not_taken_for_anothers(load):
    same, other = (load(SAVED, model=name).endpoints[DEFAULT] for name in ("big", "dearer"))

    assert (same.price.input, same.context_tokens) == (1, 200_000)
    assert (other.price, other.context_tokens, other.key) == (None, None, "sk-file")


def test_the_file_takes_the_variables_names_and_a_blank_variable_is_unset(load):
    assert load("AGENCY_RPM = 5\nin_flight = 3", rpm=" ").rpm == 5
    assert load("in_flight = 3", in_flight="7").in_flight == 7


def test_a_child_process_gets_the_same_settings_and_printing_shows_no_key(load, tmp_path):
    settings = load(SAVED)

    assert load_settings(settings.environment(), tmp_path / "none.toml").model_dump() == (
        settings.model_dump()
    )
    assert "sk-file" not in repr(settings)


@pytest.mark.parametrize(
    ("text", "variables", "told"),
    [
        ("modle = 'a'", {}, "modle in .*agency.toml: no such setting. Did you mean model"),
        ("[tools]\nrpm = 5", {}, "tools.rpm in .* above the first"),
        ("rpm = 1\nAGENCY_RPM = 2", {}, "rpm is given twice"),
        ("api_key = sk-secret", {}, "line 1.* in quotes"),
        ("model = 'a'", {}, "^model in agency.toml is 'a': set model_url in"),
        ("model = ''\nmodel_url = 'http://a.example'", {}, "model in agency.toml is empty"),
        ("model = ", {}, "not valid"),
        ("[roles]\nworker = 'gone'", {}, r"\[models.gone\]"),
        ("", {"rpm": "fast"}, "AGENCY_RPM"),
        ("", {"month_max_cost": "nan"}, "AGENCY_MONTH_MAX_COST"),
        ("", {"price": "cheap"}, "AGENCY_PRICE"),
        ("", {"model": "a"}, "set AGENCY_MODEL_URL"),
        ("", {"model_url": "https://a.example"}, "AGENCY_MODEL"),
        ("", {"model": "a", "model_url": "a.example/v1"}, "such as https://"),
        ("", {"model": "a", "model_url": "http://a.example:port/v1"}, "AGENCY_MODEL_URL"),
        ("", {"model": "a", "model_url": "https://u:sk-secret@a.example"}, "api_key"),
    ],
)
def test_a_mistake_is_named_without_showing_a_key(load, text, variables, told):
    with pytest.raises(AgencyError, match=told) as refused:
        load(text, **variables)

    assert "sk-secret" not in str(refused.value)


@pytest.mark.parametrize(
    "content",
    [
        SAVED.encode("utf-8-sig"),
        f"```toml{SAVED}```\n".encode(),
        SAVED.replace("\n", "\r\n").encode("utf-16"),
        SAVED.replace("\n", "\r").encode("utf-16-be"),
        re.sub(r'"(.*)"', r"“\1”", SAVED).encode(),
        re.sub(r'"(.*)"', r'"\1”', SAVED).rstrip().encode(),
        SAVED.replace(" ", "\u00a0").encode(),
        re.sub(r"\w+ =", lambda key: key[0].upper(), SAVED).encode(),
        SAVED.replace("model_url", "Agency-Model-URL").replace('"big"', '" big "').encode(),
        f'home = ""\nwebhook_url = " "\n{SAVED}'.encode(),
    ],
)
def test_the_file_is_read_as_people_save_and_type_it(load, tmp_path, content):
    (file := tmp_path / "typed.toml").write_bytes(content)

    assert load_settings({}, file).environment() == load(SAVED).environment()


def test_mending_a_line_leaves_its_strings_alone(load):
    settings = load('web_password\u00a0= "it’s “so”\u00a0long"')

    assert settings.web_password.get_secret_value() == "it’s “so”\u00a0long"


def test_a_file_in_a_code_page_is_refused(tmp_path):
    (file := tmp_path / "agency.toml").write_bytes('home = "数据"'.encode("gbk"))

    with pytest.raises(AgencyError, match="not UTF-8"):
        load_settings({}, file)
