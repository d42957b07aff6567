"""From results to verdicts, tables, plots and pages."""
