-- Redis's count of its writes, as broker/readers/spans.py describes it. Both give nil where it is unknown.

local function count_writes()
  local info = redis.pcall('INFO', 'persistence')
  if type(info) == 'string' then
    local since, count = string.match(info, 'rdb_last_save_time:(%d+)'), string.match(info, 'rdb_changes_since_last_save:(%d+)')
    return since and count and {since = since, count = tonumber(count)} or nil
  end
end

local function writes_since(mark)
  local now = mark and count_writes()
  return now and now.since == mark.since and now.count - mark.count or nil
end
