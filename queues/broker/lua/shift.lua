-- Moves the oldest elements of progress.span to the back of another list, or drops them.
-- No body leaves Redis.
-- request.source, request.target   {key, head_left}; there is no target for a drop
-- request.most      the most elements to move
-- request.counted   if given, the digests of the only bodies that may move
-- request.floor     for a trim: see removal.lua
--include batch
--include anchors
--include removal

local function counted_part(values, counted)
  local known = {}
  for at, value in ipairs(values) do
    known[value] = known[value] or counted[digest(value)]
    if not known[value] then
      return {unpack(values, 1, at - 1)}
    end
  end
  return values
end

return run_batch(function(request, progress)
  local list, span = open_list(request.source), progress.span
  local arrivals = find_arrivals(list, span, request)
  if not arrivals then
    return nil
  end
  local left = math.min(span.count, list.length - arrivals)
  local first, room = list.length - arrivals - left, room_above_floor(request)
  local count, values = math.min(left, request.most, room, affordable(list, first, request)), {}
  if count > 0 and (request.target or request.counted) then
    values = read(list, first, 1, count, request.budget)
    values = request.counted and counted_part(values, request.counted) or values
    count = #values
    if count == 0 then
      return nil
    end
  end
  if request.target then
    push(request.target.key, not request.target.head_left, values)
  else
    ignore_memory_limit(request)
  end
  keeping_ttl(request, progress, function()
    if first == 0 then
      return trim(list, true, count)
    end
    local depths = {}
    for at = 1, count do
      depths[at] = first + at - 1
    end
    remove(list, depths, request.marker)
  end)
  progress.at_floor = room == 0
  span.arrivals, span.length, span.count = arrivals, list.length, left - count
  if span.count == 0 then
    progress.span = nil
  end
  return count
end)
