"""GitHub's own descriptions of its APIs, from @octokit/openapi and @octokit/graphql-schema."""

import json
import os
import re
from functools import cache
from pathlib import Path

import graphql
import jsonschema

TOOLS = Path(__file__).parents[2] / "target/ci-tools/node/node_modules/@octokit"
OCTOKIT = Path(os.environ.get("OCTOKIT", TOOLS))
FILLERS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@cache
def graphql_schema():
    return graphql.build_schema((OCTOKIT / "graphql-schema/schema.graphql").read_text(), assume_valid=True)


@cache
def openapi():
    def as_json_schema(node):
        if node.get("nullable") is True and isinstance(node.get("type"), str):
            node["type"] = [node["type"], "null"]
            if "enum" in node:
                node["enum"].append(None)
        elif node.get("nullable") is True:
            return {"anyOf": [{"type": "null"}, {**node, "nullable": False}]}
        return node

    return json.loads(
        (OCTOKIT / "openapi/generated/api.github.com.json").read_text(), object_hook=as_json_schema
    )


def resolved(node):
    while "$ref" in node:
        target = openapi()
        for key in node["$ref"].split("/")[1:]:
            target = target[key]
        node = target
    return node


def validate(value, schema):
    jsonschema.Draft4Validator({"allOf": [schema], "components": openapi()["components"]}).validate(value)


def filled(value, schema):
    """`value` with an empty value for each required member that the fake does not model."""
    schema = resolved(schema)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return filled(value, options[0] if value is None else options[-1])
    if parts := [resolved(part) for part in schema.get("allOf", [])]:
        members = {name: it for part in parts for name, it in part.get("properties", {}).items()}
        required = [name for part in parts for name in part.get("required", [])]
        return filled(value, {"properties": members, "required": required})
    kind = schema.get("type", "object")
    if value is None and "null" in kind:
        return None
    if isinstance(value, list):
        return [filled(item, schema["items"]) for item in value]
    if "object" not in kind:
        return value if value is not None else schema.get("enum", [FILLERS.get(str(kind))])[0]
    members = schema.get("properties", {})
    given = value or {}
    unknown = [name for name in given if name not in members]
    if schema.get("additionalProperties"):
        return given
    assert not unknown, f"GitHub sends no {unknown}"
    return {name: filled(given.get(name), members[name]) for name in [*schema.get("required", []), *given]}


class Operation:
    """One REST call as GitHub describes it."""

    def __init__(self, method, template):
        self.described = openapi()["paths"][template][method.lower()]
        self.pattern = re.compile(re.sub(r"\{\w+\}", "([^/]+)", template))

    def check_request(self, query, body):
        parameters = [resolved(it) for it in self.described.get("parameters", [])]
        assert set(query) <= {it["name"] for it in parameters if it["in"] == "query"}, query
        if body is not None:
            schema = self.described["requestBody"]["content"]["application/json"]["schema"]
            assert set(body) <= set(schema["properties"]), body
            validate(body, schema)

    def reply(self, value):
        """The status and the whole body of a success."""
        status = max(code for code in self.described["responses"] if code in ("200", "201"))
        schema = resolved(self.described["responses"][status])["content"]["application/json"]["schema"]
        whole = filled(value, schema)
        validate(whole, schema)
        return int(status), whole
