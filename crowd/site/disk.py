"""Room on the disk of the data folder."""

import shutil
from dataclasses import dataclass

from django.conf import settings

LOW_BYTES = 10**9
# For a small volume.
LOW_SHARE = 0.1


@dataclass(frozen=True)
class Disk:
    total: int
    free: int

    @property
    def is_low(self) -> bool:
        return self.free < self._low_bytes

    @property
    def spare(self) -> int:
        """What backups may take. They stop well before the disk is low, since answers need it more."""
        return self.free - 2 * self._low_bytes

    @property
    def _low_bytes(self) -> int:
        return min(LOW_BYTES, int(LOW_SHARE * self.total))


def measure_disk() -> Disk:
    usage = shutil.disk_usage(settings.DATA_DIR)
    return Disk(usage.total, usage.free)
