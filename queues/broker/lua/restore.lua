-- Puts records of the trash back, and removes them from it.
-- request.source  the list of records; request.length is its length when they were read
-- request.items   for each record: depth, guards and writes. For a list that is restored in place, also:
--   value    the message
--   behind   {value, depth, length} of the element to put it behind; with none it follows the item before
-- request.target  that list
-- request.database  where the keys of a view lie, if in another database: see changes.lua
--include batch
--include locate
--include changes

-- Puts values, given oldest first, behind the first `gap` elements.
local function insert(list, gap, values, request)
  if gap == 0 then
    return push_front(list, values)
  elseif gap == list.length then
    return push_back(list, values)
  end
  local pivot = element(list, gap - 1)
  redis.call('LSET', list.key, index_of(list, gap - 1), request.tombstone)
  for at = #values, 1, -1 do
    redis.call('LINSERT', list.key, list.head_left and 'AFTER' or 'BEFORE', request.tombstone, values[at])
  end
  resized(list, #values)
  redis.call('LSET', list.key, index_of(list, gap - 1), pivot)
end

-- The gaps in ascending order, and the values for each.
local function by_gap(runs)
  local gap, gaps, values = 0, {}, {}
  for _, run in ipairs(runs) do
    -- Where consumers have taken a neighbour, the values follow those before them.
    gap = math.max(gap, run.place and run.place + 1 or 0)
    for _, value in ipairs(run.values) do
      if not values[gap] then
        gaps[#gaps + 1], values[gap] = gap, {}
      end
      table.insert(values[gap], value)
    end
  end
  return gaps, values
end

-- LINSERT walks from the left end, so a short part on the right is written again instead, once.
-- The gaps that it fills are taken out of `values`. Returns how many it has inserted.
local function rewrite_right(list, gaps, values, request)
  local widest, left, merged = 0, list.head_left, {}
  for _, gap in ipairs(gaps) do
    local right = left and list.length - gap or gap
    if right <= 1000 and right * 2 < list.length then
      widest = math.max(widest, right)
    end
  end
  local part = read(list, left and list.length - 1 or 0, left and -1 or 1, widest, request.budget)
  local first = left and list.length - #part or 0
  part = left and reversed(part) or part
  for at = 0, #part do
    for _, value in ipairs(values[first + at] or {}) do
      merged[#merged + 1] = value
    end
    values[first + at], merged[#merged + 1] = nil, part[at + 1]
  end
  local push_right = left and push_back or push_front
  trim(list, not left, #part)
  push_right(list, merged)
  return #merged - #part
end

local function insert_runs(list, runs, request)
  local gaps, values = by_gap(runs)
  local rewritten = rewrite_right(list, gaps, values, request)
  local ahead = list.head_left and 0 or rewritten
  for _, gap in ipairs(gaps) do
    if values[gap] then
      insert(list, gap + ahead, values[gap], request)
      ahead = ahead + #values[gap]
    end
  end
end

return run_batch(function(request, progress)
  use_database(request.database)
  local trash, list, neighbours = open_list(request.source), request.target and open_list(request.target), {}
  for _, item in ipairs(request.items) do
    neighbours[#neighbours + 1] = item.behind
  end
  if trash.length ~= request.length or (list and not locate(list, neighbours, request)) then
    return nil
  end
  local changed, used, runs = 0, {}, {{values = {}}}
  for _, item in ipairs(request.items) do
    if item.behind then
      runs[#runs + 1] = {place = item.behind.place, values = {}}
    end
    local verdict = admit(item, progress)
    if verdict == 'ok' then
      run_writes(item.writes)
      local values = runs[#runs].values
      values[#values + 1], changed = item.value, changed + 1
    end
    if verdict ~= 'refused' then
      used[#used + 1] = item.depth
    end
  end
  if list then
    insert_runs(list, runs, request)
  end
  table.sort(used)
  remove(trash, used, request.tombstone)
  return changed
end)
