from django.urls import path

from crowd.web import live_map
from crowd.web.results import comparisons, details, new_items, runs, views

RESULTS = "studies/<slug:slug>/results/"

urlpatterns = [
    path(RESULTS, views.show_map, name="results"),
    path(f"{RESULTS}map/<int:number>/<path:name>", live_map.serve_map_file, name="map-file"),
    path(f"{RESULTS}distances/", views.show_distances, name="distances"),
    path(f"{RESULTS}distances/direct/", views.show_direct_distances, name="direct-distances"),
    path(f"{RESULTS}dimensions/", views.show_dimensions, name="dimensions"),
    path(f"{RESULTS}dimensions/nameable/", views.show_sparse_dimensions, name="sparse-dimensions"),
    path(f"{RESULTS}labels/", views.show_labels, name="labels"),
    path(f"{RESULTS}new-items/", new_items.show_new_items, name="new-items"),
    path(f"{RESULTS}trust/", details.show_trust, name="trust"),
    path(f"{RESULTS}confidence/", details.show_confidence, name="confidence"),
    path(f"{RESULTS}ways/", details.show_mixture, name="several-maps"),
    path(f"{RESULTS}ways/mvte/", details.show_mvte, name="mvte"),
    path(f"{RESULTS}ways/individuals/", details.show_individuals, name="individuals"),
    path(f"{RESULTS}annotators/", details.show_own_results, name="own-results"),
    path(f"{RESULTS}groups/", comparisons.show_groups, name="groups"),
    path(f"{RESULTS}models/", comparisons.show_models, name="models"),
    path(f"{RESULTS}advanced/", runs.show_methods, name="advanced"),
    path(f"{RESULTS}advanced/history/", runs.show_runs, name="runs"),
    path(f"{RESULTS}advanced/history/<int:run_id>/", runs.show_run_state, name="run-state"),
    path("runs/<int:run_id>/", runs.show_run, name="run"),
    path("runs/<int:run_id>/cancel/", runs.cancel, name="cancel-run"),
    path("runs/<int:run_id>/repeat/", runs.repeat, name="repeat-run"),
    path("runs/<int:run_id>/names/", runs.save_names, name="name-dimensions"),
]
