from django.urls import path

from evaluation.views import item, report_files, reports

_REPORT = "studies/<slug:slug>/report/"
_STORED = f"{_REPORT}<int:pk>/"

urlpatterns = [
    path(_REPORT, reports.current, name="study-report"),
    path(f"{_REPORT}update/", reports.update, name="update-report"),
    path(f"{_REPORT}save/", reports.save, name="save-report"),
    path(f"{_REPORT}item/", item.answers, name="study-item"),
    path(_STORED, reports.stored, name="stored-report"),
    path(f"{_STORED}delete/", reports.delete, name="delete-report"),
    path(f"{_STORED}tables/<slug:name>/", reports.table, name="report-table"),
    path(f"{_STORED}charts/<slug:name>.<slug:file_type>", report_files.chart, name="report-chart"),
    path(f"{_STORED}ratings.csv", report_files.ratings, name="report-ratings"),
    path(f"{_STORED}report.<slug:extension>", report_files.download, name="report-download"),
]
