import zipfile

import pytest

from crowd.upkeep.backup_folder import list_backups
from crowd.upkeep.backups import back_up_if_due
from crowd.upkeep.offsite import copy_if_due
from tests.system.conftest import find_template, make_server, postgres  # noqa: F401


@pytest.fixture
def pass_time(transactional_db, wait):
    """One round of what the server does by itself. Return the names of the backups."""

    def do_round(**span):
        wait(**span or {"seconds": 5})
        back_up_if_due()
        copy_if_due()
        return [path.name for path in list_backups()]

    return do_round


def read_tables(path):
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist() if name.startswith("tables/"))
