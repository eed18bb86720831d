"""Opening a saved or built-in model."""

from functools import reduce
from importlib import import_module
from pathlib import Path

from citeprompt.errors import InputError, choices
from citeprompt.files import PathName, check_format, checksum, read_json
from citeprompt.model import MANIFEST, Blend, Model
from citeprompt.scheme import parse_scheme
from citeprompt.shipped import shipped

DEFAULT_MODEL = "scicite"

# Each of these modules has `load(folder) -> Scorer`. Only the one that is needed is imported.
LOADERS = {
    "onnx": "citeprompt.inference.exported",
    "prompt": "citeprompt.backends.readout",
    "scaffold": "citeprompt.backends.scaffold.model",
    "tfidf": "citeprompt.backends.terms",
}


def model_folder(name: PathName) -> Path:
    """The folder of a saved model, of a run's model, or of the built-in model of that name."""
    built_in = {path.parent.name: path.parent for path in shipped("models").glob(f"*/{MANIFEST}")}
    for folder in (Path(name), Path(name) / "model"):
        if (folder / MANIFEST).is_file():
            return folder
    if str(name).lower() in built_in:
        return built_in[str(name).lower()]
    raise InputError(
        f"this is neither a model's folder (it has no {MANIFEST}) nor a built-in model. "
        + choices(str(name), sorted(built_in)),
        name,
    )


def load_model(name: PathName = DEFAULT_MODEL) -> Model:
    """Load a model once, to pass to `classify` many times and from any thread."""
    folder = model_folder(name)
    path = folder / MANIFEST
    cure = "Copy the model again, or repeat the command that made it."
    manifest = read_json(path)
    try:
        check_format(manifest, "model", path)
        scheme = parse_scheme(manifest["scheme"], path)
        loaders = [LOADERS[kind] for kind in manifest["kind"].split("+")]
        temperature = float(manifest["temperature"])
        checksums, about = dict(manifest["sha256"]), dict(manifest["about"])
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"the model's manifest is damaged ({error!r}). {cure}", path) from None
    for file, expected in checksums.items():
        if not (folder / file).is_file() or checksum(folder / file) != expected:
            raise InputError(f"this file of the model is missing or damaged. {cure}", folder / file)
    scorer = reduce(Blend, (import_module(loader).load(folder) for loader in loaders))
    return Model(scheme, scorer, temperature, about)
