-- Puts records of the trash back, and removes them from it.
-- request.source  the list of records; request.length is its length when they were read
-- request.items   for each record: depth, guards and writes. For a list that is restored in place, also:
--   value    the message
--   behind   {value, depth, length} of the element to put it behind; with none it follows the item before
-- request.target  that list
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
  -- LINSERT walks from the left end, so a short part on the right is written again instead.
  local right = list.head_left and list.length - gap or gap
  if right <= 1000 and right * 2 < list.length then
    local part = read(list, list.head_left and gap or 0, 1, right, request.budget)
    if #part == right then
      local push_right = list.head_left and push_back or push_front
      trim(list, not list.head_left, right)
      push_right(list, values)
      return push_right(list, part)
    end
  end
  local pivot = element(list, gap - 1)
  redis.call('LSET', list.key, index_of(list, gap - 1), request.marker)
  for at = #values, 1, -1 do
    redis.call('LINSERT', list.key, list.head_left and 'AFTER' or 'BEFORE', request.marker, values[at])
  end
  resized(list, #values)
  redis.call('LSET', list.key, index_of(list, gap - 1), pivot)
end

local function insert_runs(list, runs, request)
  local gap, inserted = 0, 0
  for _, run in ipairs(runs) do
    -- Where consumers have taken a neighbour, the values follow those before them.
    gap = math.max(gap, run.place and run.place + 1 + inserted or 0)
    if #run.values > 0 then
      insert(list, gap, run.values, request)
    end
    gap, inserted = gap + #run.values, inserted + #run.values
  end
end

return run_batch(function(request, progress)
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
  remove(trash, used, request.marker)
  return changed
end)
