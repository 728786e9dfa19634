"""The call to xberg."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import xberg

from agency.documents.document import Unreadable


def convert(name: str, content: bytes) -> xberg.ExtractedDocument:
    source = xberg.ExtractInput(kind="bytes", bytes=content, filename=name)
    config = xberg.ExtractionConfig(use_cache=False, disable_ocr=True)
    try:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, xberg.extract(source, config)).result().results[0]
    except RuntimeError as error:
        raise Unreadable("corrupt", str(error)) from None
