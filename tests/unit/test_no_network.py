"""The first downloads, through a proxy that refuses every connection or never answers."""

import socket
from dataclasses import replace

import pytest
from huggingface_hub import close_session

from agency import packages
from agency.errors import AgencyError
from agency.local import model


@pytest.fixture(params=["refusing", "silent"], autouse=True)
def no_network(request, tmp_path, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        if request.param == "silent":
            proxy.listen()
            for module in (packages, model):
                monkeypatch.setattr(module, "ANSWER_SECONDS", 0.2)
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        yield
    close_session()  # It holds the proxy.


def test_a_program_says_what_to_do_and_does_not_count_as_installed():
    with pytest.raises(AgencyError, match=r"needs the network.*AGENCY_DATABASE_URL"):
        packages.POSTGRES.install()

    assert not packages.POSTGRES.installed


def test_the_model_says_what_to_do_though_a_part_of_it_is_there(monkeypatch):
    monkeypatch.setattr(model, "CHOSEN", replace(model.CHOSEN, download_bytes=1))
    partial = model.CHOSEN.folder.with_name(f"{model.CHOSEN.name}-download") / "config.json"
    for file in (packages.OLLAMA.prefix / ".complete", partial):
        file.parent.mkdir(parents=True)
        file.touch()

    with pytest.raises(AgencyError, match=r"Check the connection.*AGENCY_MODEL_URL"):
        model.download()
