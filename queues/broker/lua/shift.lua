-- Moves the oldest elements of progress.span to the back of another list, or drops them.
-- No body leaves Redis.
-- request.source, request.target   {key, head_left}; there is no target for a drop
-- request.copy      if given, the key of a list that gets each element too
-- request.most      the most elements to move
-- request.noted     if given, how much of the span was left when the caller read its oldest `most`.
--                   Only those move, and progress.skipped names the ones that others took first.
-- request.counted   if given, the digests of the only bodies that may move
-- request.minimum   for a trim: see removal.lua
--include batch
--include markers
--include removal

-- Seeks stay short if the list is trimmed after every few elements.
local ROUND = 125

local function counted_part(values, counted, known)
  for at, value in ipairs(values) do
    known[value] = known[value] or counted[digest(value)]
    if not known[value] then
      return {unpack(values, 1, at - 1)}
    end
  end
  return values
end

local function remove_run(list, first, count, request)
  if first == 0 then
    return trim(list, true, count)
  end
  local depths = {}
  for at = 1, count do
    depths[at] = first + at - 1
  end
  remove(list, depths, request.tombstone)
end

-- Returns how many it moved.
local function move(list, first, count, request)
  if not request.target then
    ignore_memory_limit(request)
  end
  if not (request.target or request.counted) then
    remove_run(list, first, count, request)
    return count
  end
  local moved, budget, known = 0, request.budget, {}
  while moved < count and budget > 0 do
    local seen, bytes = read(list, first, 1, math.min(count - moved, first == 0 and ROUND or count), budget)
    local values = request.counted and counted_part(seen, request.counted, known) or seen
    if request.target then
      push(request.target.key, not request.target.head_left, values)
    end
    if request.copy then
      push(request.copy, false, values)
    end
    remove_run(list, first, #values, request)
    moved, budget = moved + #values, #values == #seen and budget - bytes or 0
  end
  return moved
end

return run_batch(function(request, progress)
  local list, span = open_list(request.source), progress.span
  local arrivals = find_arrivals(list, span, request)
  if not arrivals then
    return nil
  end
  local left = math.min(span.count, list.length - arrivals)
  local first, room = list.length - arrivals - left, room_above_minimum(request)
  local foreign = count_foreign(list, span, first, left, request)
  first, left = first + foreign, left - foreign
  local taken = math.min(request.most, math.max(0, (request.noted or left) - left))
  local count = math.min(left, request.most - taken, room, affordable(list, first, request))
  if count > 0 and request.counted and not request.counted[digest(element(list, first))] then
    return nil
  elseif count > 0 then
    keeping_ttl(request, progress, function() count = move(list, first, count, request) end)
  end
  if span.firm then
    -- A few small elements mark where the next batch begins.
    local upcoming = read(list, first, 1, span.size < 16000 and math.min(16, left - count) or 0, request.budget / 10)
    for at, value in ipairs(upcoming) do
      upcoming[at] = digest(value)
    end
    span.upcoming = table.concat(upcoming)
  end
  progress.skipped = taken > 0 and {} or nil
  for at = 1, taken do
    progress.skipped[at] = at - 1
  end
  progress.at_minimum, progress.trims = room == 0, (progress.trims or 0) + (list.trims or 0)
  span.arrivals, span.length, span.count = arrivals, list.length, left - count
  if span.count == 0 then
    progress.span = nil
  end
  return count
end)
