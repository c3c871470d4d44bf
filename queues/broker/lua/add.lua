-- Runs writes that take nothing out of any bin.
-- request.items  {guards, writes} for each new message
--include batch
--include changes

return run_batch(function(request, progress)
  local changed = 0
  for _, item in ipairs(request.items) do
    if admit(item, progress) == 'ok' then
      run_writes(item.writes)
      changed = changed + 1
    end
  end
  return changed
end)
