from django.urls import path

from evaluation.views import judges

_JUDGES = "studies/<slug:slug>/judges/"

urlpatterns = [
    path(_JUDGES, judges.judge_list, name="study-judges"),
    path(f"{_JUDGES}new/", judges.new_judges, name="new-judges"),
    path(f"{_JUDGES}<int:rater_id>/", judges.judge_ratings, name="judge-ratings"),
    path(f"{_JUDGES}trials/<int:job_id>/", judges.trial, name="judge-trial"),
    path(f"{_JUDGES}checks/new/", judges.new_check, name="new-persona-check"),
    path(f"{_JUDGES}checks/<int:job_id>/", judges.check, name="persona-check"),
    path(f"{_JUDGES}new-persona/", judges.persona, name="new-persona"),
    path(f"{_JUDGES}personas/<slug:name>/", judges.persona, name="persona"),
]
