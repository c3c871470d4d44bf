-- Lua does not roll back, so all that can fail is checked before the first write.

-- request.types        {key, type}: each key must hold that type, or nothing
-- request.permissions  commands that the Redis user must be allowed
local function check(request)
  for _, wanted in ipairs(request.types) do
    local held = redis.call('TYPE', wanted.key).ok
    if held ~= 'none' and held ~= wanted.type then
      error('the key ' .. wanted.key .. ' holds a ' .. held .. ', not a ' .. wanted.type, 0)
    end
  end
  for _, command in ipairs(redis.acl_check_cmd and request.permissions or {}) do
    local known, allowed = pcall(redis.acl_check_cmd, unpack(command))
    if not known then
      error('this Redis has no command ' .. command[1] .. ': it has been renamed or turned off', 0)
    elseif not allowed then
      error('the Redis user lacks the permission for ' .. command[1] .. ' on ' .. command[2], 0)
    end
  end
end

-- At maxmemory Redis refuses a script whose first write could add data, and no later write.
local function ignore_memory_limit(request)
  redis.call('UNLINK', request.absent)
end
