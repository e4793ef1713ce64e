- id: oplens-check
  name: oplens check
  description: Lint the YAML, C++ and Python that declare operators, and the files that depend on them.
  entry: oplens check --changed
  language: python
  # Python and C++ register and implement operators; Python also holds samples and generators.
  files: '(?i)\.(ya?ml|py|cpp|cc|cxx|c|cu|hip|mm|sycl|kps|h|hpp|hh|hxx|cuh|inl|inc|ipp)$|(^|/)version\.txt$'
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
