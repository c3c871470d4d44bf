-- What a writing script makes sure of first: job.types and job.permissions.

local function refuse(text)
  error(text, 0)
end

-- Lua does not roll back, so all that can fail is checked before the first write.
for _, wanted in ipairs(job.types) do
  local held = redis.call('TYPE', wanted[1]).ok
  if held ~= 'none' and held ~= wanted[2] then
    refuse('the key ' .. wanted[1] .. ' holds a ' .. held .. ', not a ' .. wanted[2])
  end
end
if redis.acl_check_cmd then
  for _, command in ipairs(job.permissions) do
    if not redis.acl_check_cmd(unpack(command)) then
      refuse('the Redis user lacks the permission for ' .. command[1] .. ' on ' .. command[2])
    end
  end
end
