"""From a study file to trials, jobs and records."""
