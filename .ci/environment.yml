# The linters of `./run lint`.
name: striate-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-22=22.1.0 # for the compiler's own headers
  - clang-tools=22.1.0
  - python=3.12
  - mypy=1.20
  - numpy=2
  - ruff=0.16
