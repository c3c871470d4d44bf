-- Runs writes that take nothing out of any bin.
-- request.items  {guards, writes, far_writes} for each new message; see apply.lua
--include batch
--include changes

return run_batch(function(request, progress)
  local added = {}
  for _, item in ipairs(request.items) do
    if admit(item, progress) == 'ok' then
      run_writes(item.writes)
      added[#added + 1] = item
    end
  end
  note_done(added, request, progress)
  return #added
end)
