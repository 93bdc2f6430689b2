"""The job behind `facequal match`: one input to its template, as a record that JSON can hold."""

import base64
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from qualitylib.assessment.assessor import Assessor
from qualitylib.core.errors import NO_FACE_REASON, InputError
from qualitylib.core.text import printable
from qualitylib.images.decode import load_image
from qualitylib.io.inputs import Input
from qualitylib.matching import texture
from qualitylib.matching.identity import pixel_digest
from qualitylib.matching.matchers import Matcher
from qualitylib.matching.second_stage import Skin, skin_of
from qualitylib.matching.templates import Enrolled

Record: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Enrolling:
    assessor: Assessor
    matcher: Matcher
    with_skin: bool = False

    def run(self, item: Input) -> Record:
        picture = load_image(item.source)
        digest = {"digest": pixel_digest(picture.rgb)}
        if not (faces := self.assessor.faces(picture.rgb)):
            return self._record(item, NO_FACE_REASON) | digest
        record = (
            self._record(item, "") | digest | {"vector": self.matcher.template(faces[0]).tolist()}
        )
        if self.with_skin:
            skin = skin_of(faces[0])
            levels = b"" if skin.texture is None else skin.texture.tobytes()
            record["skin"] = base64.b64encode(levels).decode(), skin.rotation.tolist(), skin.fault
        return record

    def failed(self, item: Input, error: InputError) -> Record:
        return self._record(item, str(error))

    def _record(self, item: Input, reason: str) -> Record:
        texts = {"path": item.path, "subject": item.subject, "failure": reason}
        return {name: printable(text) for name, text in texts.items()}

    def result(self, record: Record) -> Enrolled:
        levels, rotation, fault = record.get("skin", ("", np.eye(3), record["failure"]))
        found = (
            np.frombuffer(base64.b64decode(levels), np.int8).reshape(texture.SHAPE)
            if levels
            else None
        )
        skin = Skin(found, np.array(rotation), fault) if self.with_skin else None
        vector = np.array(record["vector"], np.float32) if "vector" in record else None
        return Enrolled(
            record["path"],
            record["subject"],
            vector,
            record["failure"],
            skin,
            record.get("digest", ""),
        )
