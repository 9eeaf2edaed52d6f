"""Celery only carries run ids. The database says what is to do, so a lost or doubled message is harmless."""

import os
from typing import Any

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowd.site.settings")


def _describe_broker() -> dict[str, Any]:
    if settings.BROKER_URL:
        # A request that queues a run must not wait long for a broker that is down.
        timeouts = {"socket_connect_timeout": 1, "socket_timeout": 2, "max_retries": 0}
        return {"broker_url": settings.BROKER_URL, "broker_transport_options": timeouts}
    return {
        "broker_url": "memory://localhost",
        "broker_transport": "crowd.site.folder_broker:Transport",
        "broker_transport_options": {"folder": settings.DATA_DIR / "broker"},
    }


app = Celery("tercet", include=["crowd.tasks"])
app.conf.update(
    **_describe_broker(),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)


def reaches_broker() -> bool:
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception:  # Each transport has its own errors.
        return False
    return True
