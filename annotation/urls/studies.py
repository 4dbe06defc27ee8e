from django.urls import path

from annotation.views import progress

urlpatterns = [
    path("", progress.home, name="home"),
    path("studies/<slug:slug>/", progress.study_progress, name="study"),
]
