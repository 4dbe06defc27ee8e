"""How views and tokens appear in the OpenAPI schema."""

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema


class ResourceSchema(AutoSchema):
    """Groups the operations by their module."""

    def get_tags(self) -> list[str]:
        return [type(self.view).__module__.rpartition(".")[2]]

    def get_description(self) -> str:
        return " ".join((getattr(self.view, self.method.lower()).__doc__ or "").split())


class _AccountScheme(OpenApiAuthenticationExtension):
    target_class = "evaluation.api.callers.AccountToken"
    name = "account"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": f"Give {self.target.wanted}."}


class _LinkScheme(_AccountScheme):
    target_class = "evaluation.api.callers.LinkToken"
    name = "rater"
