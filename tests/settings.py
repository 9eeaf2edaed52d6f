"""The real settings, in a data folder that is thrown away."""

import os
import tempfile

_folder = tempfile.TemporaryDirectory(prefix="tercet-tests-")
for _name in [name for name in os.environ if name.startswith("TERCET_") and not name.startswith("TERCET_TEST_")]:
    del os.environ[_name]
os.environ["TERCET_DATA_DIR"] = _folder.name
os.environ["TERCET_DATABASE_URL"] = os.environ.get("TERCET_TEST_DATABASE_URL", "")
# No test may reach the real service. Nothing listens on this port.
os.environ["TERCET_PROLIFIC_URL"] = "http://127.0.0.1:1"

from crowd.site.settings import *  # noqa: E402, F403
from crowd.site.settings import DATA_DIR, DATABASES  # noqa: E402

# In a file, so that the live server's threads get connections of their own, as in real use.
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    # Waiting for the disk guards only against a power cut. The servers of tests/system still do.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every new test client lists all static files, which takes far longer than its requests.
WHITENOISE_AUTOREFRESH = True
