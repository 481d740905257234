-- Neovim 0.11 or later. Copy this to ~/.config/nvim/lsp/, and add to init.lua: vim.lsp.enable("newton_lsp")
return {
  cmd = { "newton-lsp", "--stdio" },
  filetypes = { "usd" },
  root_markers = { "newton-lsp.toml", "pyproject.toml", ".git" },
  -- These override the project's settings.
  -- settings = { ["newton-lsp"] = { target = "newton" } },
}
