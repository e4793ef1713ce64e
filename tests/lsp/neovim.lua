-- Drives Neovim as a user would, in a folder that test_neovim.py has prepared.
-- Typing needs the main loop, so the steps run in a coroutine that yields while it waits.

local function wait(what, condition)
  local thread, deadline = coroutine.running(), os.time() + 30
  while not condition() do
    assert(os.time() < deadline, 'timed out waiting for ' .. what)
    vim.defer_fn(function() coroutine.resume(thread) end, 20)
    coroutine.yield()
  end
end

local function put_cursor_after(text)
  local _, last = vim.fn.getline(1):find(text, 1, true)
  vim.api.nvim_win_set_cursor(0, { 1, assert(last) - 1 })
end

local function accept(keys, label)
  vim.api.nvim_input(keys .. '<C-x><C-o>')
  wait('the completion menu', function() return vim.fn.pumvisible() == 1 end)
  local index = vim.iter(ipairs(vim.fn.complete_info({ 'items' }).items))
    :find(function(_, item) return item.abbr == label end)
  vim.api.nvim_input(('<C-n>'):rep(assert(index, label .. ' is not offered')) .. '<C-y>')
  wait('the menu to close', function() return vim.fn.pumvisible() == 0 end)
end

local function leave_insert_mode(keys)
  vim.api.nvim_input(keys .. '<Esc>')
  wait('normal mode', function() return vim.fn.mode() == 'n' end)
end

local function steps()
  local seen = {}
  dofile('setup.lua')
  vim.o.completeopt = 'menuone,noselect'
  vim.cmd.edit('native_functions.yaml')
  local buffer = vim.api.nvim_get_current_buf()

  wait('a diagnostic', function() return #vim.diagnostic.get(buffer) == 1 end)
  local client = vim.lsp.get_clients({ name = 'oplens' })[1]
  vim.lsp.completion.enable(true, client.id, buffer)
  local found = vim.diagnostic.get(buffer)[1]
  seen.diagnostic = vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col)

  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action) return action.kind == 'quickfix' and action.isPreferred end,
  })
  wait('the fix', function() return #vim.diagnostic.get(buffer) == 0 end)

  put_cursor_after('int[2')
  vim.lsp.buf.hover()
  wait('the hover', function() return vim.b[buffer].lsp_floating_preview end)
  local window = vim.b[buffer].lsp_floating_preview
  seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)

  put_cursor_after('method')
  accept('a, device_check: No', 'NoCheck')
  leave_insert_mode('')
  accept('Go  disp', 'dispatch')
  leave_insert_mode('CPU: halo_cpu')
  accept('o0<C-d>- back', 'backend kernel')
  leave_insert_mode('')

  vim.lsp.buf.format({ timeout_ms = 30000 })
  vim.cmd.write()
  local header
  wait('the build', function()
    header = vim.fn.glob('oplens/builds/*/ATen/ops/halo_native.h')
    return header ~= ''
  end)
  seen.header = table.concat(vim.fn.readfile(header), '\n')
  vim.fn.writefile({ vim.json.encode(seen) }, 'seen.json')
end

coroutine.wrap(function()
  local passed, problem = xpcall(steps, debug.traceback)
  if not passed then
    io.stderr:write(problem, '\n', table.concat(vim.fn.getline(1, '$'), '\n'), '\n')
  end
  vim.cmd(passed and 'qall!' or 'cquit!')
end)()
