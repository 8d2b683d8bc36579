"""The rows of the tables. A new model is one package in binvqa/models, whose rows are listed here."""

from dataclasses import dataclass

from binvqa.errors import BinvqaError
from binvqa.models import likeness, ngram, reasoner, regions, relational, verification
from binvqa.models.member import SEEING, Member
from binvqa.models.settings import Need
from binvqa.user_code import UserCode, names_code

SCENE_MODELS = ngram.ROWS | verification.ROWS | relational.ROWS | reasoner.ROWS  # the cheapest first
PHOTO_MODELS = regions.ROWS | likeness.ROWS
PAPERS_MODEL = verification.PAPERS_MODEL
ROWS = SCENE_MODELS | PHOTO_MODELS
MEMBERS = {name: row.members for name, row in ROWS.items() if isinstance(row.members, Member)}
_RIVALS_OF_USERS = (verification.BLIND, PAPERS_MODEL, "reasoner", "blind", "baseline")


def members(model: str) -> tuple[str, ...]:
    """A model that is not one of our ensembles is its own only member."""
    return parts if model in ROWS and isinstance(parts := ROWS[model].members, tuple) else (model,)


def is_blind(model: str) -> bool:
    """Of one of our models. A run records this about a user's."""
    return model in ROWS and not any(MEMBERS[member].needs & SEEING for member in members(model))


def rivals(model: str, chosen: list[str]) -> list[str]:
    """Whom it is tested against. Where the choice of models spoils the planned tests, none is left without one."""
    planned = [rival for rival in _planned_rivals(model) if rival in chosen]
    family = PHOTO_MODELS if model in PHOTO_MODELS else SCENE_MODELS
    if planned or all({name, *row.rivals} <= set(chosen) for name, row in family.items() if row.rivals):
        return planned
    return [other for other in chosen[: chosen.index(model)][-1:] if model not in _planned_rivals(other)]


def _planned_rivals(model: str) -> tuple[str, ...]:
    return ROWS[model].rivals if model in ROWS else _RIVALS_OF_USERS


def model_name(typed: str) -> str:
    """The papers' spellings, such as NLOR_Sal, are accepted too."""
    return typed.strip().lower().replace("_", "-")


def users_members(models: list[str]) -> dict[str, Member]:
    """Those that are given as file.py:Class, by the class's name."""
    found: dict[str, Member] = {}
    for code in (UserCode.read(named) for named in dict.fromkeys(models) if names_code(named)):
        if model_name(code.name) in {*ROWS, *map(model_name, found)}:
            raise BinvqaError(f"{code.file}: another model is called {code.name} too; give the class another name")
        found[code.name] = Member(code)
    return found


@dataclass(frozen=True)
class Grid:
    """The rows of one job, and what must be trained for them."""

    models: list[str]
    members: dict[str, Member]

    @classmethod
    def choose(cls, models: list[str], users: dict[str, Member], photos: bool) -> "Grid":
        """With no model named, all of ours."""
        known = PHOTO_MODELS if photos else SCENE_MODELS
        asked = {model_name(name) for name in models if not names_code(name)}
        if unknown := asked - known.keys():
            raise BinvqaError(
                f"unknown model {', '.join(map(repr, sorted(unknown)))}; choose from {', '.join(known)}, "
                "or name your own as file.py:Class"
            )
        available = {"lexicon", "fitted", *(("regions", "crops", "texts") if photos else ("features", "scenes"))}
        for name, member in users.items():
            if lacking := member.needs - available:
                raise BinvqaError(f"{name} needs {min(lacking)!r}, but this job offers {', '.join(sorted(available))}")
        return cls([], MEMBERS | users).keeping([name for name in known if name in asked or not models] + list(users))

    def keeping(self, models: list[str]) -> "Grid":
        used = {member for model in models for member in members(model)}
        return Grid(models, {name: member for name, member in self.members.items() if name in used})

    def needs(self, model: str) -> set[Need]:
        return {need for member in members(model) for need in self.members[member].needs}

    def sees(self, model: str) -> bool:
        return bool(self.needs(model) & SEEING)
