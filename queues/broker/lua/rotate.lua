-- Moves elements from the head of a list to its tail, so that the next matches stand near the head.
-- During a turn the list reads: not yet rotated, rotated, arrivals. At its end the order is as it was.
-- request.source     {key, head_left}
-- request.turn_key   is set to request.holder during the turn, so that readers and other operations wait
-- request.finishing  rotate all that is left; otherwise only what stands ahead of progress.span
--include batch
--include markers

local function begin_turn(list, progress)
  local newest = element(list, list.length - 1)
  return {rotated = 0, arrivals = 0, length = list.length, changed = progress.changed, seam = digest(newest or '')}
end

local function count_arrivals(list, turn, request, progress)
  local length = turn.length - (progress.changed - turn.changed)
  local seam = {marker = turn.seam, count = 1, arrivals = turn.arrivals, length = length}
  local arrivals = find_arrivals(list, seam, request) or turn.arrivals + math.max(0, list.length - length)
  if turn.rotated > 0 and list.length - arrivals ~= length - turn.arrivals then
    progress.disturbed = true
  end
  return arrivals
end

-- The count is too low if others have removed elements that had been rotated.
local function count_unrotated(list, turn, request)
  local count = list.length - turn.rotated - turn.arrivals
  if request.finishing and turn.first and count <= 2000 then
    for depth = math.max(0, count), math.min(count + 1000, list.length - 1) do
      if digest(element(list, depth)) == turn.first then
        turn.rotated = turn.rotated - (depth - count)
        return depth
      elseif list.bytes >= request.budget then
        break
      end
    end
  end
  return count
end

local function rotate(list, turn, count, request)
  local values = read(list, 0, 1, math.min(count, 2000), request.budget)
  local arrivals = turn.arrivals <= 2000 and read(list, list.length - turn.arrivals, 1, turn.arrivals, request.budget)
  if not arrivals or #arrivals < turn.arrivals then
    -- They are too many to keep behind the others, so they stay where they are.
    turn.rotated, turn.arrivals, arrivals = turn.rotated + turn.arrivals, 0, {}
  end
  trim(list, false, #arrivals)
  push_back(list, values)
  push_back(list, arrivals)
  trim(list, true, #values)
  turn.first = turn.first or digest(values[1])
  turn.rotated, turn.seam = turn.rotated + #values, digest(values[#values])
  return #values
end

return run_batch(function(request, progress)
  local list, span = open_list(request.source), not request.finishing and progress.span
  local turn = progress.turn or begin_turn(list, progress)
  turn.arrivals = count_arrivals(list, turn, request, progress)
  local unrotated = count_unrotated(list, turn, request)
  local count = request.finishing and turn.rotated > 0 and unrotated or 0
  if span then
    span.arrivals, span.length = find_arrivals(list, span, request), list.length
    if not span.arrivals then
      return nil
    end
    span.count = math.min(span.count, list.length - span.arrivals)
    count = math.min(unrotated, list.length - span.arrivals - span.count)
  end
  -- It adds nothing, and a turn must be able to end on a full Redis too.
  ignore_memory_limit(request)
  local moved = count > 0 and rotate(list, turn, count, request) or 0
  if span then
    span.arrivals = span.arrivals + moved
  end
  turn.length, turn.changed = list.length, progress.changed
  if moved >= unrotated and (request.finishing or not progress.disturbed or unrotated <= 0) then
    turn = begin_turn(list, progress)
  end
  if request.finishing and turn.rotated == 0 then
    progress.turn = nil
    redis.call('UNLINK', request.turn_key)
  else
    progress.turn = turn
    redis.call('SET', request.turn_key, request.holder)
  end
  return 0
end)
