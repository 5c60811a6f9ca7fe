# The hooks use the tools that `make lint` installs, so their versions are pinned in one place.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and the layers
        entry: make lint
        language: system
        types_or: [python, toml]
        pass_filenames: false
