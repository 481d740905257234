-- With the shipped set-up, Neovim gets a diagnostic and applies its fix: nvim --clean --headless -l test.lua

local here = vim.fs.dirname(vim.fs.abspath(arg[0]))

local function wait_for(what, condition)
  assert(vim.wait(120000, condition, 20), "timed out waiting for " .. what)
end

local function resolution_error()
  return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
    return diagnostic.code == "NEWTON.COL.002"
  end)
end

vim.opt.runtimepath:append(here)
vim.o.swapfile = false
vim.lsp.enable("newton_lsp")

-- The wide characters move the value's column in UTF-8, which Neovim asks for.
local line = "    /* 分解能 🦾 */ uniform int newton:sdfMaxResolution = "
local path = vim.fn.tempname() .. ".usda"
vim.fn.writefile({
  "#usda 1.0",
  'def Sphere "Ball" (prepend apiSchemas = ["PhysicsCollisionAPI", "NewtonSDFCollisionAPI"])',
  "{",
  line .. "100",
  "}",
}, path)
vim.cmd.edit(path)

wait_for("the diagnostic", resolution_error)
local found = resolution_error()
assert(found.lnum == 3 and found.col == #line and found.end_col == #line + 3, vim.inspect(found))

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title:find("104") ~= nil
  end,
})
wait_for("the fix", function()
  return vim.fn.getline(4) == line .. "104"
end)
wait_for("the diagnostic to go", function()
  return resolution_error() == nil
end)
io.stdout:write("✔ Neovim gets a diagnostic and applies its fix\n")
