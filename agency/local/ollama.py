"""Ollama, which converts the local model and serves it."""

import hashlib
import http.client
import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agency.errors import AgencyError
from agency.local import pids
from agency.local.home import HOST, free_port
from agency.local.supervisor import POLL_SECONDS, log_tail
from agency.operations import reach
from agency.packages import OLLAMA

MODEL_FILES = [
    "config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
]
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)
WORD_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
"""Qwen2's way to split text, to the letter: of those that Ollama knows, the nearest to SmolLM's."""


def command() -> list[str]:
    return [str(OLLAMA.bin / "ollama"), "serve"]


def environment(port: int, store: Path, scratch: Path) -> dict[str, str]:
    return {
        "HOME": str(scratch),  # Or it would write to the user's ~/.ollama.
        "OLLAMA_HOST": f"{HOST}:{port}",
        "OLLAMA_MODELS": str(store),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
        "OLLAMA_FLASH_ATTENTION": "0",  # On a CPU it slows the reading of a prompt.
    }


def answers(port: int) -> bool:
    return reach.local_page_answers(port, "/api/version")


def convert(weights: Path, name: str, quantisation: str, store: Path) -> None:
    """Make `store`, which appears whole or not at all, hold the one converted model."""
    scratch = store.with_name(f"{store.name}-converting")
    pids.kill_marked({scratch})  # Left by a command that was killed.
    shutil.rmtree(scratch, ignore_errors=True)
    draft, log = scratch / "store", store.with_name("conversion.log")
    (draft / "blobs").mkdir(parents=True)
    try:
        files = {file: weights / file for file in MODEL_FILES}
        files["tokenizer.json"] = _with_known_pattern(files["tokenizer.json"], scratch)
        request = {
            "model": name,
            "files": {file: _add_blob(path, draft) for file, path in files.items()},
            "quantize": quantisation,
            "template": CHATML,
            "stream": False,
        }
        with _serving(draft, scratch, log) as connection:
            connection.request("POST", "/api/create", json.dumps(request))
            if error := json.load(connection.getresponse()).get("error"):
                raise OSError(error)
        _drop_unused_blobs(draft)
        draft.rename(store)
    except (OSError, http.client.HTTPException) as error:
        raise AgencyError(f"Could not convert {name}: {error}. {log_tail(log)}") from None
    finally:
        shutil.rmtree(scratch)


@contextmanager
def _serving(store: Path, scratch: Path, log: Path) -> Iterator[http.client.HTTPConnection]:
    port = free_port(set())
    variables = environment(port, store, scratch) | pids.mark(scratch) | {"TMPDIR": str(scratch)}
    with (
        log.open("wb") as output,
        subprocess.Popen(command(), env=variables, stdout=output, stderr=output) as server,
        closing(http.client.HTTPConnection(HOST, port)) as connection,
    ):
        try:
            while server.poll() is None and not answers(port):
                time.sleep(POLL_SECONDS)
            yield connection
        finally:
            server.kill()


def _with_known_pattern(tokenizer: Path, scratch: Path) -> Path:
    """Ollama's fallback splits punctuation into tokens that the model was not trained on."""
    described = json.loads(tokenizer.read_bytes())
    split = {"type": "Split", "pattern": {"Regex": WORD_PATTERN}}
    described["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [split]}
    copy = scratch / tokenizer.name
    copy.write_text(json.dumps(described))
    return copy


def _add_blob(file: Path, store: Path) -> str:
    """Link the file into the store. An upload would make another copy of it."""
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    (store / "blobs" / f"sha256-{digest}").hardlink_to(file)
    return f"sha256:{digest}"


def _drop_unused_blobs(store: Path) -> None:
    (manifest,) = store.glob("manifests/*/*/*/latest")
    used = manifest.read_text()
    for blob in (store / "blobs").iterdir():
        if blob.name.replace("-", ":") not in used:
            blob.unlink()
