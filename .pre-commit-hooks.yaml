- id: newton-lsp
  name: newton-lsp
  description: Check USD simulation assets for what Newton and PhysX reject or ignore.
  entry: newton-lsp check
  language: python
  # pre-commit gives these to pip. newton-usd-schemas refuses Python 3.14, although it runs there.
  additional_dependencies: [--ignore-requires-python, --prefer-binary]
  files: \.(usda|usd|usdc|usdz)$
  # One process sees all the files, so that a fault in a shared layer is reported once.
  require_serial: true
- id: newton-lsp-format
  name: newton-lsp format
  description: Lay out USD text layers as OpenUSD does, changing only whitespace.
  entry: newton-lsp format
  language: python
  additional_dependencies: [--ignore-requires-python, --prefer-binary]
  files: \.(usda|usd)$
  types: [text]
