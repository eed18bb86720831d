"""What a user chooses for one run, checked once."""

import os
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from citeprompt.errors import InputError, choices

SCIBERT = "allenai/scibert_scivocab_uncased"

Name = Annotated[str, BeforeValidator(lambda v: os.fspath(v) if isinstance(v, os.PathLike) else v)]
_lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            name, reason = fault["loc"][0], fault["msg"]
            raise InputError(f"{name} can't be {fault['input']!r}. {reason}.") from None

    def changed(self, changes: Mapping[str, Any], owner: str) -> Self:
        for name in changes.keys() - dict(self):
            raise InputError(f"{owner} has no setting {name!r}. {choices(name, dict(self))}")
        return self.of(dict(self) | dict(changes))


class Config(Checked):
    data: Name = "scicite"
    scheme: Name | None = None
    shots: int | None = Field(default=None, ge=0)  # None: every label
    seeds: int | None = Field(default=None, ge=1, le=1000)
    encoder: Name = Field(default_factory=lambda: os.environ.get("CITEPROMPT_ENCODER") or SCIBERT)
    template: Name = "prefix"
    verbalizer: Name | None = None  # None: expanded from the scheme's anchors
    backend: Annotated[str, _lower] = "prompt"
    recipe: Annotated[Literal["default", "paper"], _lower] = "default"
    corpus: tuple[Name, ...] = ()
    score_on: Annotated[Literal["test", "dev"], _lower] = "test"
    settings: dict[str, Any] = {}  # changes to the backend's own

    @property
    def seed_count(self) -> int:
        return self.seeds or (5 if self.shots is not None or self.recipe == "paper" else 1)

    def command(self) -> str:
        """The command that repeats the run."""
        words = ["citeprompt", "run"]
        for name, value in self:
            if name == "settings" and value:
                words += ["--set", *(f"{key}={setting}" for key, setting in value.items())]
            elif value != Config.model_fields[name].default:
                values = value if isinstance(value, tuple) else [value]
                words += [f"--{name.replace('_', '-')}", *map(str, values)]
        return shlex.join(words)
