"""The small model that the stack serves when the user names none."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from agency.errors import AgencyError
from agency.local import gate, ollama
from agency.local.home import HOST, Address, Home, free_port
from agency.local.supervisor import Program, python_module
from agency.packages import ANSWER_SECONDS, NAME_A_MODEL, OLLAMA
from agency.private_files import locked
from agency.settings import Endpoint, cache_folder
from agency.terminal import say

GB = 10**9
CONTEXT_TOKENS = 8192
TIMEOUT_SECONDS = 900


@dataclass(frozen=True)
class LocalModel:
    repository: str
    revision: str
    quantisation: str
    download_bytes: float
    memory_bytes: float

    @property
    def name(self) -> str:
        return f"{self.repository.partition('/')[2]}-{self.quantisation}".lower()

    @property
    def folder(self) -> Path:
        return cache_folder() / "models" / self.name

    @property
    def conversion_bytes(self) -> float:
        """The download, a full-precision copy and the result are on disk together."""
        return 2.6 * self.download_bytes


CHOSEN = LocalModel(
    repository="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    revision="31b70e2e869a7173562077fd711b654946d38674",
    quantisation="q8_0",
    download_bytes=3.4 * GB,
    memory_bytes=4 * GB,
)

NOTICE = (
    f"{CHOSEN.name} is a small model, only for trying Agency out. For real work, {NAME_A_MODEL}."
)


def downloaded() -> bool:
    return OLLAMA.installed and CHOSEN.folder.exists()


def download() -> None:
    OLLAMA.install()
    if downloaded():
        return
    with locked(CHOSEN.folder.parent / "lock", "downloading the local model"):
        if downloaded():
            return
        weights = CHOSEN.folder.parent / f"{CHOSEN.name}-download"
        _fetch(weights)
        say("Converting it for the CPU. This can take a few minutes.")
        ollama.convert(weights, CHOSEN.name, CHOSEN.quantisation, CHOSEN.folder)
        shutil.rmtree(weights)


def endpoint(address: Address) -> Endpoint:
    return Endpoint(
        name=CHOSEN.name,
        url=f"http://{HOST}:{address.port}/v1",
        api_key=SecretStr(address.password),
        family="ollama",
        context_tokens=CONTEXT_TOKENS,
        timeout=TIMEOUT_SECONDS,
    )


def server(home: Home) -> Program:
    address = home.address(home.model)
    inner_port = free_port({address.port})
    environment = ollama.environment(inner_port, CHOSEN.folder, home.model.folder) | {
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
        gate.PASSWORD_VARIABLE: address.password,
    }
    ports = map(str, (address.port, inner_port))
    return Program("model", python_module(gate.__name__, *ports, *ollama.command()), environment)


def _fetch(weights: Path) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download

    fetched = sum(file.stat().st_size for file in weights.glob("*.safetensors"))
    if shutil.disk_usage(weights.parent).free + fetched < CHOSEN.conversion_bytes:
        raise AgencyError(
            f"Preparing the local model needs {CHOSEN.conversion_bytes / GB:.0f} GB in "
            f"{weights.parent}. Free some space, move XDG_CACHE_HOME, or {NAME_A_MODEL}."
        )
    say(
        f"No model is named, so {CHOSEN.repository} ({CHOSEN.download_bytes / GB:.1f} GB) "
        f"is being downloaded into {weights.parent}, once."
    )
    try:
        # The download itself has no deadline, and with no network passes off a partial folder.
        small_file = hf_hub_url(CHOSEN.repository, "config.json", revision=CHOSEN.revision)
        get_hf_file_metadata(small_file, timeout=ANSWER_SECONDS)
        snapshot_download(
            CHOSEN.repository,
            revision=CHOSEN.revision,
            local_dir=weights,
            allow_patterns=ollama.MODEL_FILES,
        )
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        raise AgencyError(
            f"Could not download {CHOSEN.repository}: {error}\n"
            f"Check the connection or HTTPS_PROXY and try again, or {NAME_A_MODEL}."
        ) from None
