from django.urls import path

from annotation.views import data

urlpatterns = [
    path("studies/<slug:slug>/data/", data.data, name="study-data"),
    path("studies/<slug:slug>/data/uploads/<int:upload_id>/", data.upload, name="study-upload"),
    path("studies/<slug:slug>/data/<slug:what>.<slug:format>", data.export, name="study-export"),
]
