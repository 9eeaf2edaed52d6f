"""The code with which an annotator withdraws. It follows from a secret that their browser chose, not from their id."""

import base64
import hashlib
import re

from crowd.errors import Refusal
from crowd.models import Annotator

# The code's alphabet has no 0, 1 or 8, so these can only be misread letters.
LOOKALIKES = str.maketrans("018", "OIB")


def make_receipt(study_id: int, join_key: str, session: int = 1) -> str:
    scope = f"{study_id}/{session}" if session > 1 else study_id
    letters = base64.b32encode(hashlib.sha256(f"{scope}:{join_key}".encode()).digest()).decode()
    return "-".join(letters[start : start + 4] for start in range(0, 16, 4))


def hash_receipt(receipt: str) -> str:
    return hashlib.sha256(re.sub("[^A-Z2-7]", "", receipt.upper().translate(LOOKALIKES)).encode()).hexdigest()


def find_by_receipt(receipt: str) -> Annotator:
    if not (annotator := Annotator.objects.filter(receipt_hash=hash_receipt(receipt), study__purge_at=None).first()):
        raise Refusal("No answers have this receipt code. Check it for a typing mistake.")
    return annotator
