"""The pipeline: plan, estimate and gate, queue, attempt, grade, report, diagnose."""
