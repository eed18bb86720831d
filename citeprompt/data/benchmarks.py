"""Where the benchmarks are: in CITEPROMPT_DATA, or else downloaded once into the cache."""

import gzip
import os
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from citeprompt.cache import cached
from citeprompt.data.table import open_table
from citeprompt.errors import InputError
from citeprompt.progress import log, progress

_AI2 = "https://s3-us-west-2.amazonaws.com/ai2-s2-research/scicite"
_CORE = "https://raw.githubusercontent.com/oacore/dynamic_citation_context/HEAD/data/sdp_act"
BENCHMARKS = {
    "scicite": (f"{_AI2}/scicite.tar.gz",),
    "acl-arc": (f"{_AI2}/acl-arc.tar.gz",),
    "3c": (f"{_CORE}/train.txt", f"{_CORE}/test.txt"),
}
_ARCHIVED = ("train.jsonl", "dev.jsonl", "test.jsonl")
SCAFFOLD_FILES = ("sections-scaffold-train.jsonl", "cite-worthiness-scaffold-train.jsonl")


def benchmark_folder(name: str) -> Path:
    home = os.environ.get("CITEPROMPT_DATA")
    if home and (folder := Path(home).expanduser() / name).is_dir():
        return folder
    return cached("data", name, lambda draft: _download(name, draft))


def _download(name: str, folder: Path) -> None:
    from pooch import HTTPDownloader

    for url in BENCHMARKS[name]:
        log.info("Downloading %s from %s", name, url)
        file = folder / PurePosixPath(url).name
        try:
            with progress(file.name, 1, "B") as bar:  # pooch sets the true total
                bar.unit_scale = True
                shown = False if bar.disable else bar
                HTTPDownloader(progressbar=shown, timeout=30, chunk_size=2**16)(url, file, None)
            for table in _unpack(file) if file.name.endswith(".tar.gz") else [file]:
                open_table(table)  # a proxy's error page must not stay in the cache
        except (OSError, EOFError, InputError, tarfile.TarError, zlib.error) as error:
            raise InputError(
                f"the download of {name} failed or was cut short ({error}). Try again, or put "
                f"its train and test files in a folder named {name} and set CITEPROMPT_DATA to "
                "the folder above. This needs no data download: citeprompt run --data starter",
                url,
            ) from None


def _unpack(archive: Path) -> list[Path]:
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            name = PurePosixPath(member.name).name
            wanted = name in _ARCHIVED or name in SCAFFOLD_FILES
            if wanted and member.isfile() and (content := tar.extractfile(member)):
                with archive.with_name(name).open("wb") as file:
                    shutil.copyfileobj(content, file)
        stream.read()  # gzip checks its sum only at the end
    archive.unlink()
    return [archive.with_name(name) for name in _ARCHIVED]
