def test_a_short_document_takes_one_worker_call_and_one_review(user, model):
    ran = user.run(user.write("a.txt", "The roof will cost $184,000."))

    assert ran.status == 0
    assert [call.kind for call in model.calls] == ["worker", "reviewer"]
    assert ran.json["tokens"] == model.billed_tokens
    assert ran.results[0]["output"]["points"] == ["The roof will cost $184,000."]
