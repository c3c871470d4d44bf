-- Takes a whole bin at once: into the trash, or for good.
-- request.source   {key, head_left}; request.length_command counts it
-- request.trash    the key to rename it to, if any
-- request.bounds   what was counted, if the operation is bounded to that: count, and
--   for a list        newest: how often each digest stands among its newest elements; older: the span before them;
--                     span: the whole, if its bodies repeat
--   for a sorted set  low and high: the scores that its members lie between, if arrivals have later ones;
--                     or writes: Redis's count of writes as the set was counted
--include batch
--include markers
--include removal

-- The length alone cannot tell: a consumer may have taken one message for each that has arrived.
local function holds_only(bounds, request)
  if bounds.writes then
    return writes_since(bounds.writes) == 0
  elseif not bounds.newest then
    return redis.call('ZCOUNT', request.source.key, bounds.low, bounds.high) == redis.call('ZCARD', request.source.key)
  end
  local list, window = open_list(request.source), 0
  if bounds.span and (find_arrivals(list, bounds.span, request) ~= 0 or request.unsure) then
    return false
  end
  for _, times in pairs(bounds.newest) do
    window = window + times
  end
  local values = read(list, list.length - 1, -1, math.min(window, 2000), request.budget)
  if #values < math.min(window, list.length) then
    return false
  end
  for _, value in ipairs(values) do
    local name = digest(value)
    bounds.newest[name] = (bounds.newest[name] or 0) - 1
    if bounds.newest[name] < 0 then
      return false
    end
  end
  local older = bounds.older
  if list.length <= window or not older then
    return list.length <= window
  end
  local head_known = older.upcoming == '' or is_upcoming(older, element(list, 0))
  return head_known and list.length <= window + older.count and marker_fits(list, older, window)
end

return run_batch(function(request, progress)
  local length, bounds = redis.call(request.length_command, request.source.key), request.bounds
  if length > 0 and bounds and (length > bounds.count or not holds_only(bounds, request)) then
    return nil
  end
  progress.gone = bounds and bounds.count - length or 0
  keeping_ttl(request, progress, function()
    if request.trash and length > 0 then
      redis.call('RENAME', request.source.key, request.trash)
    else
      redis.call('UNLINK', request.source.key)
    end
  end)
  return length
end)
