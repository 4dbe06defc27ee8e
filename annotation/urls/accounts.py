from django.contrib.auth.views import LogoutView
from django.urls import path

from annotation.views import accounts, audit

urlpatterns = [
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<uidb64>/<token>/", accounts.welcome, name="welcome"),
    path("password/", accounts.change_password, name="change-password"),
    path("password/<uidb64>/<token>/", accounts.SetPassword.as_view(), name="set-password"),
    path("accounts/", accounts.account_list, name="accounts"),
    path("accounts/<int:pk>/", accounts.change_account, name="change-account"),
    path("audit/", audit.audit_log, name="audit-log"),
]
