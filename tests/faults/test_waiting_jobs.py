import errno
import time

from django.db import OperationalError

from annotation.models import Job
from tests.support.jobs import work_on


def test_a_job_says_that_it_waits_for_room_on_the_disk_and_then_goes_on(job_of):
    shown, deadline = set(), time.monotonic() + 60

    def store(self, unit, outcome):
        if not any(shown) and time.monotonic() < deadline:
            raise OperationalError from OSError(errno.ENOSPC, "No space left on device")

    job = job_of(perform=lambda self, unit: None, store=store)
    assert work_on(job, on_beat=lambda: shown.add(Job.objects.get().activity)).state == "done"
    assert "The disk is full. Waiting to try again" in shown
