"""From the rows of a user's file to the items that `POST /v1/import` takes."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from hashlib import sha256
from uuid import UUID, uuid5

from memoranda.v1.memory_pb2 import AddMemoryRequest
from memoranda.v1.transfer_pb2 import ExportedMemory
from memoranda_cli.client.api import Json
from memoranda_cli.files.reading import SKIP, FileReader, Shape, Source
from memoranda_cli.files.rows import BadRow, Row, blaming, plain, shown
from memoranda_common.access.visibility import Subject, can_have
from memoranda_common.rpc.validation import UUID_FORM
from memoranda_common.stored_text import validate_stored

_OTHER_NAMES = {
    "content": ["memory", "text"],
    "userId": ["user"],
    "agentId": ["agent"],
    "applicationId": ["application", "app", "app_id"],
    "runId": ["run", "session_id"],
    "speaker": ["actor_id"],
    "tags": ["tag", "categories"],
    "sourceRef": ["source"],
    "occurredAt": ["date", "timestamp"],
    "createdAt": ["created"],
    "expiresAt": ["expires", "expiration_date"],
    "metadata": ["role", "attributed_to", "immutable"],
    SKIP: ["hash", "score", "structured_attributes"],  # what Mem0 computes from a row's other fields
}
_ALIASES = {name: field for field, names in _OTHER_NAMES.items() for name in names}
_LIST_NAMES = ("results", "memories", "items")
_SUBJECT = ("applicationId", "agentId", "userId")
_LINE, _WRITE = Shape(ExportedMemory), Shape(AddMemoryRequest, validate_stored)
_WRITTEN = _WRITE.members.keys() - {"derivedFrom"}  # the fields that an import holds to the limits of a write


class Items:
    """Yields where each row stands and its item, and raises at the first row that the server would refuse."""

    def __init__(self, source: Source, scope: Mapping[str, str | None], workspace: UUID, allow_shared: bool) -> None:
        self._reader = FileReader(source, _LINE, "content", _ALIASES, _LIST_NAMES)
        self._subject = {field: name for field in _SUBJECT if (name := scope[field]) is not None}
        self._workspace, self._allow_shared = workspace, allow_shared
        self._repeats: Counter[bytes] = Counter()
        self._digests: dict[str, bytes] = {}

    def __iter__(self) -> Iterator[tuple[str, Json]]:
        has_users, first_ownerless = False, None
        for row in self._reader.rows():
            with blaming(row.where):
                item = self._item(row)
            has_users |= any(self._reader.field_of(column) == "userId" for column in row.values)
            if not item.keys() & {"userId", "visibility"} and (row.is_tabular or "agentId" not in item):
                first_ownerless = first_ownerless or row.where
            if has_users and first_ownerless and not self._allow_shared:
                fix = "Give it a user or a visibility, or pass --allow-shared"
                raise BadRow(first_ownerless, f"this row has no user, so other users could see it. {fix}")
            yield row.where, item

    def _item(self, row: Row) -> Json:
        if row.values.keys() == {"error"}:
            raise ValueError("the export broke off here, so the file is incomplete. Export it again")
        self._check_envelope(row.envelope)
        item, others = self._reader.fields(row)
        self._give_subject(item)
        if not isinstance(item.setdefault("metadata", {}), dict):
            raise ValueError("metadata must be a JSON object")
        if "id" in item and not UUID_FORM.fullmatch(str(item["id"])):
            _keep_as_metadata(item, "sourceId", item.pop("id"))
        for column, value in others.items():
            self._keep_column(item, column, value)
        if not item.keys() & {"userId", "visibility"}:
            self._guard_ownerless(item, row)
        _check(item)
        item["id"] = self._identity(item)
        return item

    def _check_envelope(self, envelope: Mapping[str, object]) -> None:
        for name, value in envelope.items():
            if name in ("next", "previous", "nextCursor", "hasMore"):
                if value:
                    self._reader.note_once("The file is one page of several. Import the others too.")
            elif name == "relations" or self._reader.field_of(name) == SKIP:
                if value:
                    self._reader.note_once(f"The file's {shown(name)} is not read.")
            elif name != "count":
                raise ValueError(f"{shown(name)} stands outside the rows. Move it into them, or --map {name}={SKIP}")

    def _give_subject(self, item: Json) -> None:
        for field, name in self._subject.items():
            own = item.get(field) if "exportedAt" in item else item.setdefault(field, name)
            if own != name:
                option = f"--{field.removesuffix('Id')}"
                raise ValueError(f"its {field} is {shown(own)}, but {option} is {shown(name)}. An import keeps owners")

    def _keep_column(self, item: Json, column: str, value: object) -> None:
        """An unknown column becomes metadata, unless it may be the one that says who can see the row."""
        if self._reader.field_of(column) is None:
            field = self._reader.resembled_field(column)
            if field or not ("userId" in item or self._allow_shared):
                fix = f"Pass --map {shown(column)}={field or 'userId'}, or another field, or =metadata, or ={SKIP}"
                raise ValueError(f"the column {shown(column)} is unknown. {fix}")
        _keep_as_metadata(item, column, value)
        self._reader.note_once(f"The column {shown(column)} is kept in each memory's metadata.")

    def _guard_ownerless(self, item: Json, row: Row) -> None:
        if not self._allow_shared and any(plain(key) in ("user", "userid") for key in item["metadata"]):
            raise ValueError("only its metadata names a user, which hides it from nobody. Give the row a userId")
        # Mem0 shows a memory of only a run or an app to that run or app. Here the default would be everyone.
        if "memory" in row.values and "agentId" not in item and item.keys() & {"runId", "applicationId"}:
            item["visibility"] = "private"

    def _identity(self, item: Json) -> str:
        """The row's own UUID, or one that follows from the row, so that a second import finds it stored."""
        digest = sha256(
            json.dumps({k: v for k, v in item.items() if v not in ([], {})}, sort_keys=True).encode()
        ).digest()
        if "id" in item:
            if self._digests.setdefault(own := str(item["id"]).lower(), digest) != digest:
                raise ValueError(f"an earlier, different row has the id {own}. Give each row its own")
            return own
        if "runId" in item:  # in a conversation, the same words can be said twice
            self._repeats[digest] += 1
        return str(uuid5(self._workspace, f"{digest.hex()} {self._repeats[digest]}"))


def _keep_as_metadata(item: Json, key: str, value: object) -> None:
    if item["metadata"].setdefault(key, value) != value:
        raise ValueError(f"its metadata already has another {shown(key)}. Rename one of the two")


def _check(item: Json) -> None:
    _LINE.check(item)
    if "content" not in item and item.get("state", "active") != "active":
        return  # exported without its text; the server counts it as withheld
    _WRITE.check({name: value for name, value in item.items() if name in _WRITTEN})
    if "supersededBy" in item and not UUID_FORM.fullmatch(item["supersededBy"]):
        raise ValueError("supersededBy must be a UUID")
    if not can_have(Subject(*map(item.get, _SUBJECT)), visibility := item.get("visibility", "workspace")):
        raise ValueError(f"the visibility `{visibility}` needs a {visibility}Id")
    start, end = item.get("validFrom"), item.get("validTo")
    if start and end and "exportedAt" not in item and datetime.fromisoformat(end) < datetime.fromisoformat(start):
        raise ValueError("validTo is before validFrom")
