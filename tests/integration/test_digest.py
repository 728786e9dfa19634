import json

from tests.support.model import Text
from tests.support.reading import ROOF, assert_cited, claiming, crates, kinds, ledger, note

CHINESE = "理事会决定在明年春天修缮屋顶，预算为十八万元。施工期间阅览室照常开放。"


def test_a_short_document_takes_one_worker_call_and_one_review(user, model):
    ran = user.run(user.write("a.txt", ROOF))

    assert ran.status == 0
    assert kinds(model.calls) == ["worker", "reviewer"]
    assert ran.json["tokens"] == ran.results[0]["tokens"] == model.billed_tokens
    assert ran.results[0]["output"]["points"] == [ROOF]
    assert f"- {ROOF} [1]" in note(ran, "a.txt")
    assert f"1. “{ROOF}”" in note(ran, "a.txt")


def test_a_chinese_document_gets_the_chinese_template(user, model):
    ran = user.run(user.write("纪要.txt", CHINESE.encode("gbk")), user.write("a.txt", ROOF))

    assert ran.status == 0
    assert "## 要点" in note(ran, "纪要.txt")
    assert "## Key points" in note(ran, "a.txt")
    assert_cited(user, ran.results[0])


def test_a_template_of_ones_own_decides_what_is_asked_and_written(user, model):
    template = user.write("mine.md", "# Risks in {{ title }}\n\n{{ risks }}\n")

    ran = user.run(user.write("a.txt", ROOF), "--template", template)

    assert ran.results[0]["output"] == {"title": "a.txt", "risks": [ROOF], "assumptions": []}
    assert "points" not in model.calls[0].schema["properties"]
    assert note(ran, "a.txt").startswith(f"# Risks in a.txt\n\n- {ROOF} [1]\n")


def test_no_text_is_lost_to_a_server_that_cuts_prompts_silently(user, model):
    def script(call):
        if call.prompt_tokens > 2048:
            return Text(json.dumps(claiming(call, "The rest is a guess.")), prompt_tokens=2048)
        return None

    model.script = script

    ran = user.run(user.write("a.md", ledger(120)), context_tokens=32_000)

    workers = model.calls_of("worker")
    whole = [call for call in workers if call.prompt_tokens <= 2048]
    assert ran.status == 0
    assert len(whole) < len(workers)
    assert sorted(n for call in whole for n in crates(" ".join(call.lines))) == list(range(120))
    assert "guess" not in note(ran, "a.md")
