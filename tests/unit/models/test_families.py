import pytest

from agency.models.families import guess_family, reasons, takes_temperature

OWN = "http://gpu:8000/v1"


@pytest.mark.parametrize(
    ("url", "name", "family"),
    [
        ("https://api.openai.com/v1", "anything", "openai"),
        ("https://api.anthropic.com", "claude-haiku-4-5", "anthropic"),
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen3-32b", "qwen"),
        ("http://gpu:11434/v1", "deepseek-r1:7b", "ollama"),
        (OWN, "gpt-4o", "openai"),
        (OWN, "deepseek-chat", "deepseek"),
        (OWN, "gpt-oss-20b", "generic"),
        (OWN, "Qwen/Qwen3-8B", "generic"),
        (OWN, "claude-haiku-4-5", "generic"),
    ],
)
def test_guess_family(url, name, family):
    assert guess_family(url, name) == family


@pytest.mark.parametrize(
    "name", ["o3-mini", "openai/gpt-5.5", "claude-opus-4-7", "claude-sonnet-5", "claude-opus-4.8"]
)
def test_models_that_reason_and_refuse_a_temperature(name):
    assert reasons(name) and not takes_temperature(name)


@pytest.mark.parametrize(
    "name", ["gpt-4o", "claude-haiku-4-5-20251001", "claude-sonnet-4-20250514", "olmo2"]
)
def test_ordinary_models(name):
    assert takes_temperature(name) and not reasons(name)
