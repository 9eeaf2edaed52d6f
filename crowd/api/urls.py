from django.urls import path, register_converter
from django.urls.converters import StringConverter

from crowd.api import (
    calibration,
    comparisons,
    downloads,
    features,
    items,
    new_items,
    outlook,
    payments,
    pictures,
    plans,
    reporting,
    runs,
    schema,
    screening,
    sessions,
    studies,
    tables,
)


class FigureKind(StringConverter):
    regex = "svg|pdf|png"


register_converter(FigureKind, "figure")

app_name = "api"
urlpatterns = [
    path("schema/", schema.show_schema, name="schema"),
    path("docs/", schema.show_docs, name="docs"),
    path("answers/", sessions.Answers.as_view(), name="answers"),
    path("stop/", sessions.Stop.as_view(), name="stop"),
    path("comprehension/", sessions.Comprehension.as_view(), name="comprehension"),
    path("questionnaire/", sessions.Questionnaire.as_view(), name="questionnaire"),
    path("withdrawals/", sessions.Withdrawal.as_view(), name="withdrawals"),
    path("arrivals/<slug:slug>/", sessions.Arrival.as_view(), name="arrivals"),
    path("studies/", studies.studies),
    path("studies/from-file/", plans.from_file, name="from-file"),
    path("studies/<slug:slug>/", studies.study, name="study"),
    path("studies/<slug:slug>/progress/", studies.progress),
    path("studies/<slug:slug>/plan/", studies.plan),
    path("studies/<slug:slug>/outlook/", outlook.outlook),
    path("studies/<slug:slug>/copy/", studies.copy),
    path("studies/<slug:slug>/pilot/", studies.pilot),
    path("studies/<slug:slug>/rehearse/", plans.rehearsal),
    path("studies/<slug:slug>/registration/", plans.registration),
    path("studies/<slug:slug>/changes/", studies.changes),
    path("studies/<slug:slug>/consent-versions/", studies.consent_versions),
    path("studies/<slug:slug>/launch/", studies.launch),
    path("studies/<slug:slug>/pause/", studies.move, {"state": "paused"}),
    path("studies/<slug:slug>/reopen/", studies.move, {"state": "open"}),
    path("studies/<slug:slug>/close/", studies.move, {"state": "closed"}),
    path("studies/<slug:slug>/items/", items.items, name="items"),
    path("studies/<slug:slug>/items/<int:item_id>/", items.item),
    path("studies/<slug:slug>/pictures/", pictures.pictures, name="pictures"),
    path("studies/<slug:slug>/labels/", tables.labels, name="labels"),
    path("studies/<slug:slug>/features/", features.feature_table, name="features"),
    path("studies/<slug:slug>/new-items/", new_items.new_items, name="new-items"),
    path("studies/<slug:slug>/new-items/<int:new_item_id>/", new_items.new_item),
    path("studies/<slug:slug>/new-items/<int:new_item_id>/thumbnail", new_items.thumbnail, name="new-item-thumbnail"),
    path("studies/<slug:slug>/models/", comparisons.models, name="models"),
    path("studies/<slug:slug>/models/<int:model_id>/", comparisons.model),
    path("studies/<slug:slug>/queries/", tables.queries, name="queries"),
    path("studies/<slug:slug>/shared-queries/", tables.shared_queries, name="shared-queries"),
    path("studies/<slug:slug>/import/", tables.import_triplets, name="import"),
    path("studies/<slug:slug>/import/preview/", tables.preview, name="preview"),
    path("studies/<slug:slug>/calibration/", calibration.calibration),
    path("studies/<slug:slug>/calibration/obvious/", calibration.obvious),
    path("studies/<slug:slug>/calibration/from-pilot/", calibration.from_pilot),
    path("studies/<slug:slug>/annotators/", screening.Annotators.as_view(), name="annotators"),
    path("studies/<slug:slug>/annotators/exclude-flagged/", screening.exclude_flagged),
    path("studies/<slug:slug>/annotators/<int:number>/", screening.annotator),
    path("studies/<slug:slug>/annotators/<int:number>/withdraw/", screening.withdraw),
    path("studies/<slug:slug>/payments.csv", payments.list_payments, name="payments"),
    path("studies/<slug:slug>/approvals.txt", payments.list_approvals, name="approvals"),
    path("studies/<slug:slug>/bonuses.txt", payments.list_bonuses, name="bonuses"),
    path("studies/<slug:slug>/erase-ids/", payments.erase_ids),
    path("studies/<slug:slug>/runs/", runs.runs),
    path("studies/<slug:slug>/runs/standard/", runs.standard),
    path("studies/<slug:slug>/reported/", reporting.reported, name="reported"),
    path("runs/<int:run_id>/", runs.run),
    path("runs/<int:run_id>/cancel/", runs.cancel),
    path("runs/<int:run_id>/repeat/", runs.repeat),
    path("runs/<int:run_id>/maps/", runs.maps, name="maps"),
    path("runs/<int:run_id>/new-items/picture/", new_items.picture, name="new-items-picture"),
    path("runs/<int:run_id>/dimensions/", runs.dimensions),
    path("runs/<int:run_id>/heatmap/", runs.heatmap, name="heatmap"),
    path("runs/<int:run_id>/findings/", comparisons.findings),
    path("runs/<int:run_id>/findings/<slug:name>.csv", comparisons.table, name="finding-table"),
    path("runs/<int:run_id>/findings/<slug:name>.<figure:kind>", comparisons.figure, name="finding-figure"),
    path("runs/<int:run_id>/figure.<figure:kind>", downloads.figure, name="figure"),
    path("runs/<int:run_id>/heatmap.<figure:kind>", downloads.heatmap, name="heatmap-figure"),
    path("runs/<int:run_id>/curve.<figure:kind>", downloads.curve, name="curve"),
    *(
        path(f"studies/<slug:slug>/{name}", downloads.serve_file(name, *file), name=name)
        for name, file in downloads.STUDY_FILES.items()
    ),
    *(
        path(f"studies/<slug:slug>/{name}.csv", downloads.serve_map_table(name, summary), name=f"{name}.csv")
        for name, summary in downloads.MAP_TABLES.items()
    ),
    *(
        path(f"runs/<int:run_id>/{name}", downloads.serve_file(name, *file), name=f"run-{name}")
        for name, file in downloads.RUN_FILES.items()
    ),
]
