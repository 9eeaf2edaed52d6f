import re
import unicodedata
from collections.abc import Sequence

from natsort import natsort_keygen, ns

from tercet.wording import list_some

IMAGE_ENDING = re.compile(r"\.(jpe?g|jfif|png|hei[cf]|webp|avif|tiff?|gif|bmp|svg)$", re.IGNORECASE)
VIDEO_ENDING = re.compile(r"\.(mp4|m4v|mov|webm|mkv|avi)$", re.IGNORECASE)
SOUND_ENDING = re.compile(r"\.(wav|mp3|flac|og[ga]|opus|m4a|aiff?|weba)$", re.IGNORECASE)
FILE_ENDING = re.compile("|".join(one.pattern for one in (IMAGE_ENDING, VIDEO_ENDING, SOUND_ENDING)), re.IGNORECASE)
_split_numbers = natsort_keygen(alg=ns.IGNORECASE)


def clean_name(name: str) -> str:
    """Normalise text that looks the same: accents, no-break spaces, and numbers in full-width digits."""
    return unicodedata.normalize("NFKC" if name.isdecimal() else "NFC", name.replace("\N{NO-BREAK SPACE}", " "))


def fold_name(name: str) -> str:
    """The same for names that differ only in letter case, the form of their letters, or a full stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def order_naturally(name: str) -> tuple[object, str]:
    """A sort key that puts 2.png before 10.png."""
    return _split_numbers(name), name


class NameMatcher:
    """Finds the item that a table means. A table may differ in letter case, folders or the extension."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._folders = [_find_folder(name) for name in names]
        self._levels: list[dict[str, list[int]]] = [{} for _ in _spell("")]
        for index, name in enumerate(names):
            for level, spelling in zip(self._levels, _spell(name), strict=True):
                level.setdefault(spelling, []).append(index)

    def find(self, name: str) -> int | None:
        """Return the position of the one item that fits best. Two that fit equally are no match."""
        found = self.find_all(name)
        return found[0] if len(found) == 1 else None

    def find_all(self, name: str) -> list[int]:
        """Return the positions of the items that fit best."""
        exact, folded, base, _ = _spell(clean_name(name))
        # Only a known extension is dropped, so that 1.5 does not find 1.png.
        spellings = [exact, folded, base, base, FILE_ENDING.sub("", base)]
        for level, spelling in zip([*self._levels, self._levels[-1]], spellings, strict=True):
            if found := level.get(spelling):
                if len(found) > 1 and (folder := _find_folder(exact)):
                    return [index for index in found if self._folders[index] == folder] or found
                return found
        return []

    def describe_ambiguity(self, name: str) -> str:
        """A clause such as “a” matches a.jpg and a.png, or nothing if at most one item fits."""
        found = [self._names[index] for index in self.find_all(name)]
        return f"“{name}” matches {list_some(found)}" if len(found) > 1 else ""


def _find_folder(name: str) -> str:
    return name.casefold().replace("\\", "/").rpartition("/")[0]


def _spell(name: str) -> list[str]:
    base = name.casefold().replace("\\", "/").rpartition("/")[2]
    return [name, name.casefold(), base, base.rpartition(".")[0] or base]
