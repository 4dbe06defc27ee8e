"""Long work, cut into units that any process can take up. docs/jobs.md describes the design."""

from annotation.jobs.control import cancel_job, pause_job, resume_job, retry_failures, start_job
from annotation.jobs.work import PauseJob, Unit, Work

__all__ = ["PauseJob", "Unit", "Work", "cancel_job", "pause_job", "resume_job", "retry_failures", "start_job"]
