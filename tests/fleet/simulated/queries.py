"""Answering a GraphQL request from the simulation's objects.

Where GitHub's own schema is installed, it checks and executes every operation. Elsewhere the operation is walked with
no schema, so that the tests of the fleet's behaviour still run. That is also quicker, which the long simulations need.
"""

from functools import cache

import graphql

from tests.fleet.simulated.github import ApiError
from tests.rig import RIGS

SCHEMA = "node_modules/@octokit/graphql-schema/schema.graphql"
_INTERFACES = ("Comment", "ProjectV2Owner")


def execute(root, request, use_schema):
    if not use_schema or not (RIGS / SCHEMA).exists():
        return _Walk(request).reply(root)
    document, faults = checked(request["query"])
    if faults:
        return {"errors": [{"message": fault.message} for fault in faults]}
    given = {"variable_values": request["variables"], "operation_name": request["operationName"]}
    result = graphql.execute_sync(_schema(), document, root, field_resolver=_resolve, **given)
    return _reply(result.data, [_error(error.original_error or error, error.path) for error in result.errors or ()])


def _reply(data, errors):
    return {"data": data, "errors": errors} if errors else {"data": data}


def _error(error, path):
    return {"message": str(error), "path": path, "type": error.kind if isinstance(error, ApiError) else None}


def _field(source, name, arguments):
    value = source[name] if name != "clientMutationId" else None
    return value(**arguments) if callable(value) else value


def _resolve(source, info, **arguments):
    return _field(source, info.field_name, arguments)


@cache
def _schema():
    # Checking the schema itself fails on GitHub's own deprecations.
    return graphql.build_schema((RIGS / SCHEMA).read_text(encoding="utf-8"), assume_valid=True, no_location=True)


@cache
def _parsed(source):
    return graphql.parse(source)


@cache
def checked(source):
    """The document, and what GitHub would hold against it."""
    document = _parsed(source)
    errors = graphql.validate(_schema(), document)
    types = graphql.TypeInfo(_schema())

    class PageSizes(graphql.Visitor):
        def enter_field(self, node, *_):
            sizes = [argument.value for argument in node.arguments or () if argument.name.value in ("first", "last")]
            allowed = sizes and (sizes[0].kind == "variable" or 1 <= int(sizes[0].value) <= 100)
            if types.get_field_def() and "first" in types.get_field_def().args and not allowed:
                errors.append(graphql.GraphQLError(f"`{node.name.value}` needs a page size from 1 to 100."))

    graphql.visit(document, graphql.TypeInfoVisitor(types, PageSizes()))
    return document, errors


class _Walk:
    def __init__(self, request):
        self.definitions = {part.name.value: part for part in _parsed(request["query"]).definitions}
        self.operation = self.definitions[request["operationName"]]
        self.variables = {part.variable.name.value: None for part in self.operation.variable_definitions}
        self.variables |= request["variables"]
        self.errors = []

    def reply(self, root):
        return _reply(self.select(root, self.operation.selection_set, []), self.errors)

    def select(self, value, selection_set, path):
        if value is None or not selection_set:
            return value
        if isinstance(value, list):
            return [self.select(item, selection_set, [*path, index]) for index, item in enumerate(value)]
        result = {}
        for selection in selection_set.selections:
            if selection.kind == "field":
                result[selection.name.value] = self.field(value, selection, [*path, selection.name.value])
                continue
            fragment = self.definitions[selection.name.value] if selection.kind == "fragment_spread" else selection
            wanted = fragment.type_condition.name.value
            if wanted in _INTERFACES or value.get("__typename", wanted) == wanted:
                result |= self.select(value, fragment.selection_set, path)
        return result

    def field(self, source, selection, path):
        arguments = {
            argument.name.value: graphql.value_from_ast_untyped(argument.value, self.variables)
            for argument in selection.arguments or ()
        }
        try:
            return self.select(_field(source, selection.name.value, arguments), selection.selection_set, path)
        except ApiError as error:
            self.errors.append(_error(error, path))
            return None
