"""The model's second question: may an output go to this place?"""

from dataclasses import dataclass
from pathlib import Path

from world import read, real


@dataclass(frozen=True)
class Output:
    path: Path
    kind: str  # as World.kinds has them

    @property
    def place(self):
        return real(self.path)


def is_seal(content):
    return b"vnd.pqsign.checkpoint" in content


def may_write(world, job, output, taken):
    """`taken` holds the real paths of the job's inputs and of its other outputs."""
    if output.place in taken or output.place.is_dir():
        return False
    older = read(output.place)
    if not older:
        return True
    if b"PRIVATE KEY-----" in older or b"PRIVATE KEY BLOCK-----" in older:
        return False
    if is_seal(older):
        return output.kind == "seal"
    if job.force:
        return True
    return world.kinds.get(older) == output.kind and (
        output.kind.startswith("report") or job.envelope.may_replace(world, job, older)
    )
