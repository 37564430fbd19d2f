"""The JSON Schema of typed briefs and fleet files, for editors. `brief.schema.json` is its default output."""

from dispatcher.brief.fields import COMMAND, Field, known_fields
from dispatcher.project import Project

_TEXT = ["string", "number", "boolean"]  # every scalar is read as the text that was typed


def json_schema(project: Project) -> dict[str, object]:
    """Return the schema, with this project's own fields, roles and genres."""
    fields = [*known_fields(project.field_names()).values(), COMMAND]
    properties = {field.key: _property(field) for field in fields}
    properties["role"]["examples"] = list(project.roles)
    properties["genre"]["examples"] = list(project.config.genres)
    properties["isolation"]["examples"] = ["worktree", "none"]
    brief = {"$ref": "#/definitions/brief"}
    fleet = {
        "type": "object",
        "properties": {"defaults": brief, "briefs": {"type": "array", "minItems": 1, "items": brief}},
        "required": ["briefs"],
        "additionalProperties": False,
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "dispatch-ticket brief or fleet",
        "anyOf": [{"allOf": [brief], "required": ["role"]}, fleet],
        "definitions": {
            "brief": {
                "type": "object",
                "properties": {**properties, "$schema": {"type": "string"}},
                "additionalProperties": False,
            }
        },
    }


def _property(field: Field) -> dict[str, object]:
    if not field.takes_list:
        return {"description": field.about, "type": _TEXT}
    return {"description": field.about, "type": [*_TEXT, "array"], "items": {"type": _TEXT}}
