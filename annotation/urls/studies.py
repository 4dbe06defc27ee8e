from django.urls import path

from annotation.views import progress, trial

urlpatterns = [
    path("", progress.home, name="home"),
    path("studies/<slug:slug>/", progress.study_progress, name="study"),
    path("studies/<slug:slug>/try/", trial.try_study, name="study-try"),
]
