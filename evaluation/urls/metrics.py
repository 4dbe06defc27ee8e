from django.urls import path

from evaluation.views import metrics

urlpatterns = [
    path("studies/<slug:slug>/metrics/", metrics.page, name="study-metrics"),
    path("studies/<slug:slug>/metrics/scores.csv", metrics.scores, name="metric-scores"),
]
