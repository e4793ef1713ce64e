- id: oplens-check
  name: oplens check
  description: Lint the YAML that declares operators, and the files that depend on it.
  entry: oplens check --changed
  language: python
  types_or: [yaml, python]
  # Files are checked against each other, so one process takes them all.
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: oplens-format
  name: oplens format
  description: Normalise the layout of the YAML that declares operators.
  entry: oplens format --changed
  language: python
  types: [yaml]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
