# The linters of `./run lint`.
name: striate-lint
channels:
  - conda-forge
dependencies:
  - clang-format=21.1
  - clang-tools=21.1
  - python=3.12
  - mypy
  - numpy=2
  - ruff
