"""The benchmark harness. `command` is the way in; each section of the report is one module."""
