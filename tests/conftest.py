import gc
import random
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import timezone
from hypothesis import settings as hypothesis_settings

from tests.mailbox import mail_port, mailbox  # noqa: F401
from tests.people import Researcher

# These start a browser or a real server, which takes seconds.
SLOW_FIXTURES = {"browser", "driver", "make_server", "object_store"}

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    # A test's further cases seldom reach SQL that its first does not.
    repeated = set()
    for item in items:
        if starts_programs(item) and not item.get_closest_marker("journey"):
            item.add_marker("slow")
        if depends_on_database(item) and (function := (item.path, item.originalname)) not in repeated:
            item.add_marker("database")
            repeated.add(function)
    yield
    # Longest first, so that no process is left with a long test while the others are idle.
    items.sort(key=lambda item: not starts_programs(item))


def pytest_collection_finish():
    # Otherwise each full garbage collection walks through every module and test again.
    gc.freeze()
    gc.set_threshold(50_000)


def starts_programs(item):
    return not SLOW_FIXTURES.isdisjoint(item.fixturenames)


def depends_on_database(item):
    """Slow tests are too long to repeat by default, so they carry the marker where it matters."""
    fixtures = set(item.fixturenames)
    stores = fixtures & {"db", "transactional_db", "live_server"} or item.get_closest_marker("django_db")
    return stores and not starts_programs(item) and not any(map(item.get_closest_marker, ("slow", "mostly_fits")))


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    settings.MEDIA_ROOT = tmp_path / "images"


@pytest.fixture(autouse=True)
def _same_designs_and_sides():
    random.seed(0)


@pytest.fixture(autouse=True)
def _fresh_rate_limits():
    cache.clear()


@pytest.fixture
def researcher(django_user_model):
    return Researcher(django_user_model.objects.create_user("owner", password="a long password"))


@pytest.fixture
def outsider(django_user_model):
    return Researcher(django_user_model.objects.create_superuser("outsider"))


@pytest.fixture
def site(client, researcher):
    """The researcher, logged in to the pages."""
    client.force_login(researcher.user)
    return client


@pytest.fixture
def wait(time_machine):
    return lambda **span: time_machine.move_to(timezone.now() + timedelta(**span))
