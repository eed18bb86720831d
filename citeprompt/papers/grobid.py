"""Having a user's GROBID server parse a PDF."""

import time
from http import HTTPStatus
from typing import IO, Any, cast

import urllib3

from citeprompt.errors import InputError
from citeprompt.papers.formats import contents
from citeprompt.papers.paper import Paper
from citeprompt.papers.xml import read_xml

PAUSE = 5.0  # seconds after a 503, as GROBID's documentation advises
ATTEMPTS = 60
TIMEOUT = urllib3.Timeout(connect=10, read=300)


def read_with_grobid(data: bytes, name: str, address: str) -> Paper:
    base = address.strip().rstrip("/").removesuffix("/processFulltextDocument").removesuffix("/api")
    url = f"{base if '://' in base else f'http://{base}'}/api/processFulltextDocument"
    for _ in range(ATTEMPTS):
        try:
            status, reply = _post(url, data)
        except urllib3.exceptions.HTTPError as error:
            cause = (
                f"GROBID at {address} did not answer ({error}). Start it, or leave out --grobid."
            )
            raise InputError(cause, name) from None
        if status == HTTPStatus.OK:
            try:
                return read_xml(reply, name)[0]
            except InputError:
                raise InputError(
                    f"{address} answered, but not with TEI. Is it GROBID?", name
                ) from None
        if status == HTTPStatus.NO_CONTENT:
            raise InputError(
                "GROBID found no text in it. If it is a scan, run OCR on it first.", name
            )
        if status != HTTPStatus.SERVICE_UNAVAILABLE:
            said = " ".join(reply[:200].decode(errors="replace").split())
            raise InputError(f"GROBID at {address} answered {status}: {said}", name)
        time.sleep(PAUSE)
    raise InputError(f"GROBID at {address} was still busy after {ATTEMPTS} tries.", name)


def _post(url: str, pdf: bytes) -> tuple[int, bytes]:
    """The PDF goes to this address alone: no proxy is used and no redirect is followed."""
    # By default GROBID would look the paper's title and authors up at Crossref.
    fields: dict[str, Any] = {
        "input": ("paper.pdf", pdf, "application/pdf"),
        "consolidateHeader": "0",
    }
    with urllib3.PoolManager(
        retries=False, timeout=TIMEOUT, headers={"Accept": "application/xml"}
    ) as pool:
        response = pool.request("POST", url, fields=fields, redirect=False, preload_content=False)
        return response.status, contents(cast(IO[bytes], response))
