from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel, ConfigDict, Field

from sealtrace.auth.permissions import CanAdminister
from sealtrace.routing.dependencies import Folder
from sealtrace.templates import service
from sealtrace.templates.schemas import History, Learning, LearnOptions, TemplateFile, Trial

router = APIRouter(tags=["templates"])


class _AboutHistory(BaseModel):
    model_config = ConfigDict(extra="forbid")

    host: str
    start: str | None = Field(None, alias="from", description="The earliest time.")
    end: str | None = Field(None, alias="to", description="The latest time.")

    def history(self) -> History:
        return History(host=self.host, start=self.start, end=self.end)


class LearnRequest(_AboutHistory):
    options: LearnOptions | None = None


class TryRequest(_AboutHistory):
    text: str
    merge: bool = False


@router.post("/templates/learn")
def learn_templates(folder: Folder, _: CanAdminister, request: LearnRequest) -> Learning:
    """Learn templates from a host's history. Nothing is rolled out."""
    return service.learn(folder, request.history(), request.options or {})


@router.post("/templates/try")
def try_templates(folder: Folder, _: CanAdminister, request: TryRequest) -> Trial:
    """What a template file would have made of a host's history."""
    return service.try_templates(folder, request.history(), request.text, request.merge)


@router.post("/templates/check")
def check_templates(_: CanAdminister, text: Annotated[str, Body(embed=True)]) -> TemplateFile:
    """Describe a template file, or refuse it with the line and the reason."""
    return service.check(text)
