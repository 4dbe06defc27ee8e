from django.urls import path

from annotation.views import jobs

urlpatterns = [
    path("studies/<slug:slug>/jobs/", jobs.job_list, name="study-jobs"),
    path("studies/<slug:slug>/jobs/<int:job_id>/", jobs.job_page, name="job"),
    path("studies/<slug:slug>/jobs/<int:job_id>/do/<slug:action>/", jobs.control_job, name="control-job"),
]
