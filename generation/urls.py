from django.urls import path

from generation.client import views

urlpatterns = [
    path("endpoints/", views.endpoints, name="endpoints"),
    path("endpoints/<slug:name>/", views.endpoints, name="endpoint"),
    path("studies/<slug:slug>/jobs/<int:job_id>/calls/", views.job_calls, name="job-calls"),
    path("studies/<slug:slug>/jobs/<int:job_id>/budget/", views.job_budget, name="job-budget"),
]
