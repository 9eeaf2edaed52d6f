from crowd.models import Study
from tests.people import route


def upload(researcher, files, study=None, **fields):
    """Return the study as it is afterwards, and the reasons for what was skipped."""
    study = study or researcher.draft()
    reply = researcher.upload(study, files, **fields)
    assert reply.status_code == 201, reply.json()
    return Study.objects.get(pk=study.pk), {one["name"]: one["reason"] for one in reply.json()["skipped"]}


def launch(researcher, files, **settings):
    study, skipped = upload(researcher, files, researcher.draft(**settings))
    assert skipped == {}
    researcher.put(route(study, "calibration/"), [])
    reply = researcher.post(route(study, "launch/"))
    assert reply.status_code == 200, reply.json()
    return Study.objects.get(pk=study.pk)


def fetch(client, item, **headers):
    return client.get(item.url, headers=headers).getvalue()
