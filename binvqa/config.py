"""A job's settings and presets. Each model has its own in its package. docs/settings.md describes them all."""

import difflib
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from binvqa import grid
from binvqa.errors import BinvqaError
from binvqa.models.member import Member
from binvqa.models.settings import ANY_CASE, COMMAS, Count, NetworkSettings, Precision
from binvqa.search_space import Values, bounds
from binvqa.settings_file import parse_yaml, read_settings_file, setting_name
from binvqa.vlm.settings import VlmSettings

_VLM = VlmSettings()
MAIN_SET = "main"  # among train_sets: the last training set that the data has
Preset = Literal["default", "paper", "quick", "demo"]
Names = Annotated[list[str], COMMAS]
_PRESETS: dict[Preset, dict[str, Any]] = {
    "default": {},
    "quick": {},
    "demo": {"max_epochs": 10},
    "paper": {"vectors": "word2vec", "alignment": "cooccurrence", "saliency": "liu", "encoder": "timm/vgg16.tv_in1k"},
}
_PRETRAINED = ("vectors", "retriever", "retriever_side", "retriever_size_power", "encoder", "saliency_model")


class Preparation(BaseModel):
    """The settings that shape what models are given. Like the models' own, they can be ablation axes."""

    train_fraction: Annotated[float, Field(gt=0, le=1)] = 1.0
    alignment: Annotated[Literal["signed", "unsigned", "cooccurrence"], ANY_CASE] = "signed"
    query: Annotated[Literal["question", "noun_phrases"], ANY_CASE] = "question"
    saliency: Annotated[Literal["liu", "learned"], ANY_CASE] = "learned"


class Settings(Preparation):
    """Any other name is a setting of some models, and goes to all that have it. `load_settings` checks those."""

    model_config = ConfigDict(extra="allow", frozen=True, allow_inf_nan=False)

    preset: Preset = "default"
    models: Names = []  # empty means all
    train_sets: Names = []  # empty means all
    seeds: Annotated[int, Field(ge=1, le=100)] = 3
    workers: Count = 1
    device: Annotated[Literal["auto", "cpu", "gpu"], ANY_CASE] = "auto"
    axes: dict[str, Annotated[list[Any], COMMAS]] = {}
    search: dict[str, Values] = {}
    search_trials: Annotated[int, Field(ge=2, le=1000)] = 8
    callbacks: Names = []  # of Ray Tune, as file.py:name
    dashboard: bool = False  # of an embedded Ray, on loopback
    node_wait_minutes: Annotated[float, Field(gt=0)] = 30  # for a node that work is waiting for
    vectors: str = "en_core_web_lg"  # or "word2vec" for GoogleNews beside the data, or any word2vec file
    corrections: str = ""
    column_map: Names = []  # each as ROLE=COLUMN
    skip_bad_rows: bool = False
    fail_on_drop: bool = False
    shared_folders: bool = False  # vouches that nodes yet to start will mount the data and output folders
    demo_scenes: Annotated[int, Field(ge=10)] = 2000
    retriever: str = "google/owlvit-base-patch32"
    retriever_side: Annotated[int, Field(ge=64)] = 640  # pixels; never more than it was trained on
    retriever_size_power: Annotated[float, Field(ge=0, le=1)] = 0.25
    encoder: str = "google/siglip-base-patch16-224"
    saliency_model: str = "facebook/dinov2-small"
    precision: Precision = "auto"
    vlm_model: str = ""
    vlm_prompt: Annotated[str, Field(pattern=r"\{question\}")] = _VLM.prompt
    vlm_tiles: bool = _VLM.tiles
    vlm_trust_remote_code: bool = _VLM.trust_remote_code
    vlm_batch_size: Count = _VLM.batch_size

    @cached_property
    def users_members(self) -> dict[str, Member]:
        """Their files are read once, and only for settings that a user has just given."""
        return grid.users_members(self.models)

    @property
    def for_models(self) -> dict[str, Any]:
        given = {name: value for name, value in (self.model_extra or {}).items() if value is not None}
        return given if self.precision == "auto" else given | {"precision": self.precision}

    def configure(self, member: Member) -> Member:
        return member.having(member.kind.presets.get(self.preset, {}) | self.for_models)

    def variants(self) -> dict[str, Self]:
        """These settings, named "", and each value of each axis on its own, named "axis=value"."""
        changes = {variant_name(axis, value): {axis: value} for axis in self.axes for value in self.axes[axis]}
        return {"": self} | {name: self.model_copy(update=change) for name, change in changes.items()}

    def photo_models(self) -> dict[str, str]:
        saliency = self.saliency_model if self.saliency == "learned" else ""
        return {"retriever": self.retriever, "saliency": saliency, "encoder": self.encoder}

    def record(self) -> dict[str, Any]:
        """For run.json. A training setting that was not given is null, since each model has its own value."""
        defaults = dict.fromkeys(NetworkSettings.model_fields)
        for member in map(self.configure, grid.MEMBERS.values()):
            values = member.kind(**member.chosen | member.fixed).model_dump(mode="json")
            defaults |= {name: values[name] for name in member.settable if name not in NetworkSettings.model_fields}
        return defaults | self.model_dump(mode="json")

    def departures(self) -> dict[str, Any]:
        """The settings that shape the numbers and are not the preset's."""
        preset, own = Settings(preset=self.preset, **_PRESETS[self.preset]).record(), self.record()
        shaping = [*(self.model_extra or {}), *Preparation.model_fields, *_PRETRAINED, "search"]
        return {name: own[name] for name in shaping if own[name] != preset.get(name)}


def variant_name(axis: str, value: Any) -> str:
    return f"{axis}={'+'.join(map(str, value)) if isinstance(value, list) else value}"


def load_settings(flags: dict[str, Any], file: str | None = None, fallback: Preset = "default") -> Settings:
    """Flags override the file, which overrides the preset: the one that either names, else `fallback`."""
    chosen = (read_settings_file(file) if file else {}) | flags
    preset = chosen["preset"] = str(chosen.get("preset", fallback)).strip().lower()
    if preset not in get_args(Preset):
        raise BinvqaError(f"unknown preset {preset!r}; choose from {', '.join(get_args(Preset))}")
    source = f"{file} or a flag: " if file else ""
    settings = _validated(Settings, _PRESETS[preset] | chosen, source)  # type: ignore[index]
    members = [*grid.MEMBERS.values(), *settings.users_members.values()]
    for name, member in settings.users_members.items():
        _validated(member.kind, {}, f"{name}: each setting needs a default: ")
        if taken := set(member.settable) & Settings.model_fields.keys() - {"precision"}:
            raise BinvqaError(f"{name}: {min(taken)!r} is one of the job's own settings; give yours another name")
    given = {name: _checked(name, value, members, source) for name, value in (settings.model_extra or {}).items()}
    axes = {axis: _checked_axis(axis, values, members) for axis, values in settings.axes.items()}
    search = {name: _checked_search(name, values, members) for name, values in settings.search.items()}
    return settings.model_copy(update=given | {"axes": axes, "search": search})


def _model_settings(members: list[Member]) -> list[str]:
    return list(dict.fromkeys(name for member in members for name in member.settable if name != "precision"))


def _checked(name: str, value: Any, members: list[Member], source: str) -> Any:
    """The value as the models that have this setting read it. Each of them must accept it."""
    if name in Preparation.model_fields:
        return getattr(_validated(Preparation, {name: value}, source), name)
    if not (owners := [member for member in members if name in member.settable]):
        close = difflib.get_close_matches(name, [*Settings.model_fields, *_model_settings(members)], 1)
        raise BinvqaError(f"{source}unknown setting {name!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
    if value is None:
        return None
    read = [_validated(owner.kind, owner.fixed | {name: value}, source) for owner in owners]
    return read[-1].model_dump(mode="json")[name]


def _checked_axis(axis: str, values: list[Any], members: list[Member]) -> list[Any]:
    if axis not in (possible := [*_model_settings(members), *Preparation.model_fields]):
        raise BinvqaError(f"axes: {axis!r} cannot be an axis; these can: {', '.join(possible)}")
    if not values:
        raise BinvqaError(f"axes: {axis} has no values")
    return [_checked(axis, value, members, "axes: ") for value in values]


def _checked_search(name: str, values: Values, members: list[Member]) -> Values:
    if name not in (possible := _model_settings(members)):
        raise BinvqaError(f"search: {name!r} cannot be searched; these can: {', '.join(possible)}")
    if isinstance(values, list):
        if not values or None in values:
            raise BinvqaError(f"search: {name} needs values to choose from")
        return [_checked(name, value, members, "search: ") for value in values]
    scale, ends = bounds(name, values)
    low, high = (_checked(name, end, members, "search: ") for end in ends)
    if type(low) not in (int, float) or not low < high or (scale == "log" and low <= 0):
        raise BinvqaError(f"search: the range of {name} needs a number and a larger one, both above 0 if it is log")
    return {scale: [low, high]}


def parse_assignments(assignments: list[str]) -> dict[str, Any]:
    """Flags such as learning_rate=0.01 or axes={pair_loss: [0]}."""
    chosen = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise BinvqaError(f"--set {assignment}: write it as name=value")
        chosen[setting_name(name)] = parse_yaml(text, f"--set {name}") if text.lstrip()[:1] in ("[", "{") else text
    return chosen


def _validated(kind: type[BaseModel], values: dict[Any, Any], source: str) -> Any:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        lines = [
            f"{source}{item['loc'][0] if item['loc'] else 'settings'} = {repr(item['input'])[:80]}: {item['msg']}"
            for item in error.errors()
        ]
        raise BinvqaError("\n".join(lines)) from error
