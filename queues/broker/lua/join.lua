-- Puts a whole list or sorted set of the trash back, in front of whatever has arrived since.
-- request.source, request.target   {key, head_left}; request.length_command counts both
-- request.merges   whether it knows how to join the two. If not, it writes nothing beside arrivals.
--include batch
--include lists

local function rename(request)
  local ttl = redis.call('PTTL', request.target.key)
  redis.call('RENAME', request.source.key, request.target.key)
  if ttl > 0 then
    redis.call('EXPIRE', request.target.key, math.ceil(ttl / 1000))
  else
    redis.call('PERSIST', request.target.key)
  end
end

return run_batch(function(request, progress)
  local length = redis.call(request.length_command, request.source.key)
  local arrived = redis.call(request.length_command, request.target.key)
  if length > 0 and arrived > 0 and not request.merges then
    return nil
  end
  -- It only moves what is there, so a full Redis need not refuse it.
  ignore_memory_limit(request)
  if length > 0 and arrived > 0 then
    local trash, list = open_list(request.source), open_list(request.target)
    local arrivals = arrived <= 1000 and progress.changed == 0 and read(list, 0, 1, arrived, request.budget) or {}
    if #arrivals < arrived then
      local newest = read(trash, length - 1, -1, 1000, request.budget)
      push_front(list, reversed(newest))
      trim(trash, false, #newest)
      return #newest
    end
    -- Few have arrived, so it can all be done in this one step, and no consumer sees half of it.
    push_back(trash, arrivals)
  end
  if length > 0 then
    rename(request)
  end
  progress.finished = true
  return length
end)
