import gc
import os
import sys

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowd.site.settings")
application = get_wsgi_application()

# Import every view now, and spare the collector from walking them: each full pass held up all answers.
get_resolver().check()
gc.freeze()
# A batch makes thousands of objects that soon go by themselves.
gc.set_threshold(20_000)
# A batch of answers gives up Python's lock some 30 times, and must not wait 5 ms each for a thread that computes.
sys.setswitchinterval(0.001)
