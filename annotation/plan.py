"""How a study collects its ratings. Unlike the protocol, the plan changes without a new version."""

from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, ValidationError, model_validator

from annotation.errors import UserError
from annotation.protocol.questions import Frozen

CohortName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class Cohort(Frozen):
    name: CohortName
    # The most raters who may join through the public link.
    quota: int | None = Field(None, ge=0)


class Plan(Frozen):
    raters_per_item: int = Field(3, ge=1, le=100)
    cohorts: list[Cohort] = Field([], max_length=50)
    lease_minutes: int = Field(30, ge=1, le=7 * 24 * 60)
    items_per_rater: int | None = Field(None, ge=1)
    # The random share of items that people rate. Judges rate them all.
    human_share: float = Field(1, gt=0, le=1)

    @property
    def cohort_names(self) -> list[str]:
        return [cohort.name for cohort in self.cohorts]

    @model_validator(mode="after")
    def _distinct_cohorts(self) -> Self:
        if len({name.casefold() for name in self.cohort_names}) < len(self.cohorts):
            raise ValueError("two cohorts have the same name")
        return self


def parse_plan(data: dict[str, Any]) -> Plan:
    try:
        return Plan.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        setting = " ".join(str(step) for step in first["loc"]).replace("_", " ").capitalize()
        raise UserError(f"{setting or 'Plan'}: {first['msg'].removeprefix('Value error, ')}.") from None
